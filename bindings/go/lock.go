package keyless

import (
	"sync"
	"unsafe"
)

const shardBits = 5

// A shardedLock is a readers-writer lock whose readers seldom share a cache line.
// With one sync.RWMutex, single look-ups on many cores would take turns at its counter.
type shardedLock [1 << shardBits]struct {
	sync.RWMutex
	_ [128 - unsafe.Sizeof(sync.RWMutex{})]byte
}

// readLock locks a shard, which the caller must RUnlock. Any shard would be correct.
// Hashing the address of the stack keeps a goroutine on the same one, which stays in its core's cache.
func (l *shardedLock) readLock() *sync.RWMutex {
	var onStack byte
	hash := uint64(uintptr(unsafe.Pointer(&onStack))) * 0x9e3779b97f4a7c15
	shard := &l[hash>>(64-shardBits)].RWMutex
	shard.RLock()
	return shard
}

func (l *shardedLock) lockAll() {
	for i := range l {
		l[i].Lock()
	}
}

func (l *shardedLock) unlockAll() {
	for i := range l {
		l[i].Unlock()
	}
}
