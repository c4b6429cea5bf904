// Package keyless reads keyless tables: maps, filters and minimal perfect hashes that do not store their keys.
//
// A look-up takes one argument for each of the key's columns. That is an integer, a bool, a string or a []byte (or a
// type defined as one of those), a [Date], a [time.Time], a [LocalTime], a [Decimal] or a [uuid.UUID]. Hex keys and
// k-mers are strings, and an integer is a packed k-mer. A call whose name ends in Many takes a slice of one of those
// types for each column, and is several times faster for each key.
//
// A key that was in the build always gets the right answer. Another key is absent, except with the probability
// [Info].FPRate.
package keyless

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"

	"keyless.example/keyless/internal/reader"
)

// The kinds of error, for [errors.Is]. An error from [Open] is also an [fs.PathError].
var (
	// ErrFormat means that a file is no table, is damaged, or is of a later version.
	ErrFormat = errors.New("keyless: cannot read the table")
	// ErrKey means that a key is malformed, or cannot match the table's columns.
	ErrKey = errors.New("keyless: bad key")
	// ErrType means that the Go type asked for cannot hold a value exactly.
	ErrType = errors.New("keyless: wrong value type")
	// ErrUsage means that the table has no such answer or column, or that slices differ in length.
	ErrUsage = errors.New("keyless: bad call")
	// ErrClosed means that the table has been closed.
	ErrClosed = errors.New("keyless: the table is closed")
)

// A Table is an open table. Any number of goroutines may call its methods, Close included.
// Values are copied out of it, so they stay valid after Close.
type Table struct {
	locks   shardedLock
	reader  *reader.Reader // nil once the table is closed
	release func() error
	cleanup runtime.Cleanup
	info    Info
}

// An Option changes how a table is opened.
type Option int

// NoVerify skips the checksum of the table's body, for an open in constant time.
// A damaged table may then answer wrongly, but never reads out of bounds.
const NoVerify Option = 1

// Open verifies a table's file and opens it. On Unix the file is mapped, so processes share its pages and it may exceed
// memory. Replace such a file by renaming, as keyless does, and never by writing into it.
func Open(path string, options ...Option) (*Table, error) {
	stat, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !stat.Mode().IsRegular() {
		err := fmt.Errorf("%w: it is a folder, a pipe or a device, and not a file", ErrFormat)
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	data, free, err := load(path)
	if err != nil {
		return nil, err
	}
	table, err := newTable(data, free, options)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return table, nil
}

// FromBytes verifies a table's bytes and opens a copy of them.
func FromBytes(data []byte, options ...Option) (*Table, error) {
	own, free := reader.Copy(data)
	return newTable(own, free, options)
}

// newTable takes over the data, even if it fails.
func newTable(data []byte, free func() error, options []Option) (*Table, error) {
	r, err := reader.Open(data, !slices.Contains(options, NoVerify))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%w: %v", ErrFormat, err), free())
	}
	t := &Table{reader: r, info: describe(r)}
	t.release = func() error {
		r.Close()
		return free()
	}
	t.cleanup = runtime.AddCleanup(t, func(release func() error) { _ = release() }, t.release)
	return t, nil
}

// Close waits for the look-ups in progress, and frees the table. Later look-ups return [ErrClosed], and a second Close
// does nothing. The garbage collector closes a table that is no longer reachable.
func (t *Table) Close() error {
	t.locks.lockAll()
	defer t.locks.unlockAll()
	if t.reader == nil {
		return nil
	}
	t.reader = nil
	t.cleanup.Stop()
	return t.release()
}
