// Package reader makes the calls of reader.h, which explains them. It does not guard against a use after Close.
package reader

/*
#cgo CFLAGS: -std=c11 -O2 -g0
#cgo noescape find_integer
#cgo nocallback find_integer
#cgo noescape find_string
#cgo nocallback find_string
#cgo noescape find
#cgo nocallback find
#cgo noescape keyless_reader_read
#cgo nocallback keyless_reader_read

#include "reader.h"
#include <stdlib.h>

// The columns come as bytes. Otherwise cgo would check the whole object that each one points into, and would panic for
// keys that are an array in a struct with pointers, although the rules allow those.
static int find(keyless_reader *reader, const char *columns, size_t count, size_t n, uint64_t *answers, bool *found,
                char *message) {
    return keyless_reader_find(reader, (const keyless_reader_keys *)columns, count, n, answers, found, message);
}

typedef struct answer {
    uint64_t number;
    uint64_t item[2];
    int outcome;
    bool is_null;
} answer;

// A call from Go costs more than a look-up, so one call finds the key and reads its value. The reader comes as a
// number, which spares cgo a check of the pointer.
static void read_item(uintptr_t reader, int column, answer *a) {
    if (column >= 0 && a->outcome == READER_PRESENT)
        keyless_reader_read((keyless_reader *)reader, column, &a->number, NULL, 1, a->item, &a->is_null);
}

static void find_integer(uintptr_t reader, uint64_t key, int column, answer *a) {
    a->outcome = keyless_reader_find_integer((keyless_reader *)reader, key, &a->number);
    read_item(reader, column, a);
}

static void find_string(uintptr_t reader, _GoString_ key, int column, answer *a) {
    a->outcome = keyless_reader_find_string((keyless_reader *)reader, _GoStringPtr(key), _GoStringLen(key), &a->number);
    read_item(reader, column, a);
}
*/
import "C"

import (
	"bytes"
	"errors"
	"runtime"
	"unsafe"
)

// A Reader answers from the bytes of a table.
type Reader struct{ c *C.keyless_reader }

type message [C.READER_MESSAGE_BYTES]byte

func (m *message) room() *C.char { return (*C.char)(unsafe.Pointer(m)) }

func (m *message) toError() error {
	text, _, _ := bytes.Cut(m[:], []byte{0})
	return errors.New(string(text))
}

// Copy returns the data in memory that C may keep, aligned to a cache line, and the function that frees it.
func Copy(data []byte) ([]byte, func() error) {
	const line = 64
	memory := C.malloc(C.size_t(len(data) + line))
	aligned := unsafe.Slice((*byte)(unsafe.Add(memory, -uintptr(memory)%line)), len(data))
	copy(aligned, data)
	return aligned, func() error {
		C.free(memory)
		return nil
	}
}

// Open borrows the data until Close, so it must not be Go's memory.
func Open(data []byte, verify bool) (*Reader, error) {
	var c *C.keyless_reader
	var m message
	if C.keyless_reader_open(unsafe.Pointer(unsafe.SliceData(data)), C.size_t(len(data)), C.bool(verify), &c, m.room()) != 0 {
		return nil, m.toError()
	}
	return &Reader{c}, nil
}

// Close frees the reader.
func (r *Reader) Close() { C.keyless_reader_close(r.c) }

// The facts that Number gives.
const (
	Kind          = C.READER_KIND
	Keys          = C.READER_KEYS
	CheckBits     = C.READER_CHECK_BITS
	Seed          = C.READER_SEED
	FormatVersion = C.READER_FORMAT_VERSION
	Changes       = C.READER_CHANGES
	KeyColumns    = C.READER_KEY_COLUMNS
	ValueColumns  = C.READER_VALUE_COLUMNS
	Metadata      = C.READER_METADATA
	DType         = C.READER_DTYPE
	Scale         = C.READER_SCALE
	Precision     = C.READER_PRECISION
	Length        = C.READER_LENGTH
	HasNulls      = C.READER_HAS_NULLS
	ItemBytes     = C.READER_ITEM_BYTES
	AnswerIsItem  = C.READER_ANSWER_IS_ITEM
)

// Number gives a fact about the table, or about one of its columns.
func (r *Reader) Number(fact C.keyless_reader_number, column int) uint64 {
	return uint64(C.keyless_reader_get_number(r.c, fact, C.uint(column)))
}

// The facts that Text gives.
const (
	Method       = C.READER_METHOD
	ColumnName   = C.READER_COLUMN_NAME
	ColumnType   = C.READER_COLUMN_TYPE
	TimeZone     = C.READER_TIME_ZONE
	MetadataName = C.READER_METADATA_NAME
	MetadataText = C.READER_METADATA_TEXT
)

// Text gives a fact about the table, a column or a pair of metadata.
func (r *Reader) Text(fact C.keyless_reader_text, index int) string {
	size := C.keyless_reader_get_text(r.c, fact, C.uint(index), nil, 0)
	text := make([]byte, size)
	C.keyless_reader_get_text(r.c, fact, C.uint(index), first[C.char](text), size)
	return string(text)
}

// first gives a slice as a C array, which is NULL for a nil slice.
func first[To, From any](slice []From) *To { return (*To)(unsafe.Pointer(unsafe.SliceData(slice))) }

// KeyType is the type of some keys, as the caller has them.
type KeyType struct {
	DType, Scale uint8
	HasZone      bool
}

// KeyColumn is one column of keys. Its memory holds no pointers.
type KeyColumn struct {
	KeyType
	Items unsafe.Pointer
	Ends  []uint32 // where each string ends
}

// Find looks up len(found) keys. With nil for answers, it tells only whether they are present.
func (r *Reader) Find(columns []KeyColumn, answers []uint64, found []bool) error {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	keys := make([]C.keyless_reader_keys, 0, 4)
	for _, column := range columns {
		own := C.keyless_reader_keys{
			items: column.Items,
			ends:  first[C.uint32_t](column.Ends),
			dtype: C.uint32_t(column.DType),
			scale: C.uint32_t(column.Scale),
		}
		if column.HasZone {
			own.has_zone = 1
		}
		pinner.Pin(own.items)
		pinner.Pin(own.ends)
		keys = append(keys, own)
	}
	var m message
	status := C.find(r.c, first[C.char](keys), C.size_t(len(keys)), C.size_t(len(found)),
		first[C.uint64_t](answers), first[C.bool](found), m.room())
	if status != 0 {
		return m.toError()
	}
	return nil
}

// Read turns answers into the items of a value column. isNull may be nil.
func (r *Reader) Read(column int, answers []uint64, found []bool, items []uint64, isNull []bool) {
	C.keyless_reader_read(r.c, C.uint(column), first[C.uint64_t](answers), first[C.bool](found), C.size_t(len(answers)),
		unsafe.Pointer(unsafe.SliceData(items)), first[C.bool](isNull))
}

// Answer is the result of a single look-up.
type Answer struct{ c C.answer }

// NoColumn asks a single look-up to read no value.
const NoColumn = -1

// FindInteger looks up one key, and reads its item in a column that holds no vectors.
// It returns false if only Find has the answer or the error.
func (r *Reader) FindInteger(key uint64, column int, answer *Answer) bool {
	C.find_integer(C.uintptr_t(uintptr(unsafe.Pointer(r.c))), C.uint64_t(key), C.int(column), &answer.c)
	return answer.c.outcome != C.READER_ASK_FIND
}

// FindString is FindInteger for a string.
func (r *Reader) FindString(key string, column int, answer *Answer) bool {
	C.find_string(C.uintptr_t(uintptr(unsafe.Pointer(r.c))), key, C.int(column), &answer.c)
	return answer.c.outcome != C.READER_ASK_FIND
}

// FindColumns is FindInteger for any key, and always has the answer or the error.
func (r *Reader) FindColumns(key []KeyColumn, column int, answer *Answer) error {
	var number [1]uint64
	var found, isNull [1]bool
	if err := r.Find(key, number[:], found[:]); err != nil {
		return err
	}
	answer.c.number, answer.c.outcome = C.uint64_t(number[0]), C.READER_ABSENT
	if !found[0] {
		return nil
	}
	if column != NoColumn {
		r.Read(column, number[:], nil, answer.Item(), isNull[:])
	}
	answer.c.outcome, answer.c.is_null = C.READER_PRESENT, C.bool(isNull[0])
	return nil
}

// Found tells whether the key is present.
func (a *Answer) Found() bool { return a.c.outcome == C.READER_PRESENT }

// Number is an mphf's number, or what Read takes.
func (a *Answer) Number() uint64 { return uint64(a.c.number) }

// IsNull tells whether the key is present and its item is null.
func (a *Answer) IsNull() bool { return bool(a.c.is_null) }

// Item is the item that the look-up has read.
func (a *Answer) Item() []uint64 { return (*[2]uint64)(unsafe.Pointer(&a.c.item))[:] }
