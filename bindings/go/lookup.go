package keyless

import (
	"fmt"
	"sync"

	"keyless.example/keyless/internal/reader"
)

// Contains tells whether a key is present, in a table of any kind.
func (t *Table) Contains(key ...any) (bool, error) {
	defer t.locks.readLock().RUnlock()
	var answer reader.Answer
	err := t.findOne(key, reader.NoColumn, &answer)
	return answer.Found(), err
}

// ContainsMany is [Table.Contains] for a batch, which is a slice for each key column.
func (t *Table) ContainsMany(keys ...any) ([]bool, error) {
	count, err := countKeys(keys)
	if err != nil {
		return nil, err
	}
	found := make([]bool, count)
	if err := t.findMany(keys, nil, found, nil); err != nil {
		return nil, err
	}
	return found, nil
}

// Index gives a key's number in a minimal perfect hash. An absent key gets false, and the largest uint64.
func (t *Table) Index(key ...any) (uint64, bool, error) {
	if err := t.expect(MPHF); err != nil {
		return 0, false, err
	}
	defer t.locks.readLock().RUnlock()
	var answer reader.Answer
	if err := t.findOne(key, reader.NoColumn, &answer); err != nil {
		return 0, false, err
	}
	return answer.Number(), answer.Found(), nil
}

// IndexMany is [Table.Index] for a batch, which is a slice for each key column.
func (t *Table) IndexMany(keys ...any) ([]uint64, []bool, error) {
	if err := t.expect(MPHF); err != nil {
		return nil, nil, err
	}
	count, err := countKeys(keys)
	if err != nil {
		return nil, nil, err
	}
	indexes, found := make([]uint64, count), make([]bool, count)
	if err := t.findMany(keys, indexes, found, nil); err != nil {
		return nil, nil, err
	}
	return indexes, found, nil
}

func (t *Table) expect(kind Kind) error {
	switch {
	case t.info.Kind == kind:
		return nil
	case t.info.Kind == "": // This Table was never opened.
		return ErrClosed
	}
	call := map[Kind]string{Map: "Get", Filter: "Contains", MPHF: "Index"}[t.info.Kind]
	return fmt.Errorf("%w: the table's kind is %s, not %s; use %s", ErrUsage, t.info.Kind, kind, call)
}

// A batch goes to the reader in blocks of up to this many keys. The call's cost is then negligible, and a block's rows
// are still in the cache when their values are read.
const blockKeys = 2048

// scratch is the memory that a look-up works in.
type scratch struct {
	buffers []keyBuffer
	columns []reader.KeyColumn
	answers [blockKeys]uint64
	isNull  [blockKeys]bool
	items   []uint64
}

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

func takeScratch(keyColumns int) *scratch {
	s := scratchPool.Get().(*scratch)
	if len(s.buffers) < keyColumns {
		s.buffers, s.columns = make([]keyBuffer, keyColumns), make([]reader.KeyColumn, keyColumns)
	}
	s.columns = s.columns[:keyColumns]
	return s
}

func (s *scratch) release() {
	clear(s.columns) // They may point to the caller's keys.
	scratchPool.Put(s)
}

// findOne looks up one key, and reads its item in a column that holds no vectors. The caller holds the read lock.
func (t *Table) findOne(key []any, column int, answer *reader.Answer) error {
	if t.reader == nil {
		return ErrClosed
	}
	if len(key) == 1 {
		f, err := toField(key[0])
		if err != nil {
			return err
		}
		if f.isInteger() && t.reader.FindInteger(f.low, column, answer) {
			return nil
		}
		if f.isString() && t.reader.FindString(f.text, column, answer) {
			return nil
		}
	}
	return t.findOneByColumns(key, column, answer)
}

func (t *Table) findOneByColumns(key []any, column int, answer *reader.Answer) (err error) {
	s := takeScratch(len(key))
	defer s.release()
	for c := range key {
		if s.columns[c], err = s.buffers[c].putOne(key[c]); err != nil {
			return err
		}
	}
	if err := t.reader.FindColumns(s.columns, column, answer); err != nil {
		return fmt.Errorf("%w: %v", ErrKey, err)
	}
	return nil
}

// findMany looks up len(found) keys. The answers go to `indexes`, or block by block to `read`, or nowhere if both are
// nil. An empty batch is one empty block, so that its types are checked too.
func (t *Table) findMany(keys []any, indexes []uint64, found []bool,
	read func(s *scratch, first int, answers []uint64) error) (err error) {
	defer t.locks.readLock().RUnlock()
	if t.reader == nil {
		return ErrClosed
	}
	s := takeScratch(len(keys))
	defer s.release()
	for first, limit := 0, blockKeys; ; {
		n := min(limit, len(found)-first)
		for c := range keys {
			if s.columns[c], n, err = s.buffers[c].putSlice(keys[c], first, n); err != nil {
				return err
			}
		}
		var answers []uint64
		if indexes != nil {
			answers = indexes[first:][:n]
		} else if read != nil {
			answers = s.answers[:n]
		}
		if err := t.reader.Find(s.columns, answers, found[first:][:n]); err != nil {
			return fmt.Errorf("%w: %v", ErrKey, err)
		}
		if read != nil {
			if err := read(s, first, answers); err != nil {
				return err
			}
		}
		if first += n; first == len(found) {
			return nil
		}
		limit = min(2*n, blockKeys) // If one column cuts its blocks short, the others should not prepare many more keys.
	}
}
