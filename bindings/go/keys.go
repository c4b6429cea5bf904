package keyless

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"reflect"
	"time"
	"unsafe"
	"uuid"

	"keyless.example/keyless/internal/reader"
)

// This file puts Go's keys in the reader's form. The reader decides whether their types match the table's.

// A field is one key's item in one column: a number of up to 128 bits, or a string.
type field struct {
	reader.KeyType
	low, high uint64
	text      string
}

func (f *field) isInteger() bool { return f.DType == dtypeInt64 || f.DType == dtypeUint64 }
func (f *field) isString() bool  { return f.DType == dtypeText || f.DType == dtypeBytes }

// toField must not store the key through a pointer, nor print it. Either would move every single look-up's key to the
// heap.
func toField(key any) (f field, err error) {
	switch key := key.(type) {
	case int:
		f.DType, f.low = dtypeInt64, uint64(key)
	case int64:
		f.DType, f.low = dtypeInt64, uint64(key)
	case uint64:
		f.DType, f.low = dtypeUint64, key
	case string:
		f.DType, f.text = dtypeText, key
	case Date:
		f.DType, f.low = dtypeDate, uint64(key.Days)
	case time.Duration:
		f.DType, f.low = dtypeDuration, uint64(key)
	case Decimal:
		f.DType, f.Scale, f.low, f.high = dtypeDecimal, key.scale, key.low, key.high
	case uuid.UUID:
		f.DType, f.low, f.high = dtypeUUID, binary.LittleEndian.Uint64(key[:8]), binary.LittleEndian.Uint64(key[8:])
	case time.Time:
		f.HasZone = true
		err = f.setTime(key.Unix(), key.Nanosecond())
	case LocalTime:
		_, offset := key.Time.Zone()
		err = f.setTime(key.Time.Unix()+int64(offset), key.Time.Nanosecond())
	default:
		return toFieldByKind(key)
	}
	return f, err
}

func toFieldByKind(key any) (f field, err error) {
	switch value := reflect.ValueOf(key); {
	case value.CanInt():
		f.DType, f.low = dtypeInt64, uint64(value.Int())
	case value.CanUint():
		f.DType, f.low = dtypeUint64, value.Uint()
	case value.Kind() == reflect.Bool:
		f.DType = dtypeBool
		if value.Bool() {
			f.low = 1
		}
	case value.Kind() == reflect.String:
		f.DType, f.text = dtypeText, value.String()
	case value.IsValid() && isBytes(reflect.TypeOf(key)):
		bytes := value.Bytes()
		f.DType, f.text = dtypeBytes, unsafe.String(unsafe.SliceData(bytes), len(bytes))
	default:
		err = unknownKeyType(reflect.TypeOf(key))
	}
	return f, err
}

// setTime takes the finest unit whose count fits in 64 bits. For the years 1678 to 2261, that is nanoseconds.
func (f *field) setTime(seconds int64, nanoseconds int) error {
	for scale := 9; scale >= 0; scale -= 3 {
		units := unitsPerSecond(scale)
		unit := int(1e9 / units)
		high, low := bits.Mul64(uint64(seconds), uint64(units))
		low, carry := bits.Add64(low, uint64(nanoseconds/unit), 0)
		high += carry - uint64(seconds>>63&units) // This makes the product a signed one.
		if int64(high) == int64(low)>>63 && nanoseconds%unit == 0 {
			f.DType, f.Scale, f.low = dtypeTimestamp, uint8(scale), low
			return nil
		}
	}
	return fmt.Errorf("%w: no timestamp holds so fine a fraction of a second in the year %d; truncate the time",
		ErrKey, time.Unix(seconds, 0).UTC().Year())
}

func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

// A type that is defined as one of these is not a key, as nothing tells it from another type of the same layout.
var exactKeyTypes = []reflect.Type{
	reflect.TypeFor[Date](), reflect.TypeFor[time.Time](), reflect.TypeFor[LocalTime](), reflect.TypeFor[Decimal](),
	reflect.TypeFor[uuid.UUID](),
}

func unknownKeyType(t reflect.Type) error {
	for _, exact := range exactKeyTypes {
		if t != nil && t.Name() != "" && t.ConvertibleTo(exact) {
			return fmt.Errorf("%w: it has type %v; if that stands for a %v, convert it to one", ErrKey, t, exact)
		}
	}
	return fmt.Errorf("%w: it has type %v; give an integer, bool, string, []byte, Date, time.Time, LocalTime, "+
		"Decimal or uuid.UUID for each key column", ErrKey, t)
}

// A keyBuffer holds one column of a block of keys, if the reader cannot take them as they are.
type keyBuffer struct {
	bytes []byte
	ends  []uint32
}

// A block of strings ends once it has this many bytes, so that it stays in the cache.
const blockBytes = 1 << 18

// The functions below return the first keys as a column, and how many those are: at least one, if there is any.

func (b *keyBuffer) putStrings[S string | []byte](dtype uint8, keys []S) (reader.KeyColumn, int, error) {
	bytes, ends := b.bytes[:0], b.ends[:0]
	for _, key := range keys {
		if len(key) > math.MaxUint32-blockBytes {
			return reader.KeyColumn{}, 0, fmt.Errorf("%w: it has %d bytes, and the limit is about 4 GiB", ErrKey, len(key))
		}
		bytes = append(bytes, key...)
		ends = append(ends, uint32(len(bytes)))
		if len(bytes) >= blockBytes {
			break
		}
	}
	b.bytes, b.ends = bytes, ends
	return reader.KeyColumn{DType: dtype, Items: unsafe.Pointer(unsafe.SliceData(bytes)), Ends: ends}, len(ends), nil
}

// putNumbers stops at the first key of another scale, because a column has only one.
func (b *keyBuffer) putNumbers[K any](keys []K) (reader.KeyColumn, int, error) {
	var first K // An empty batch still has a type to check.
	if len(keys) > 0 {
		first = keys[0]
	}
	model, err := toField(first)
	if err != nil {
		return reader.KeyColumn{}, 0, err
	}
	b.bytes = b.bytes[:0]
	count := 0
	for _, key := range keys {
		f, err := toField(key)
		if err != nil || f.KeyType != model.KeyType {
			break // The next block starts with this key, and reports its error.
		}
		b.appendNumber(&f)
		count++
	}
	return b.numbers(model.KeyType), count, nil
}

func (b *keyBuffer) appendNumber(f *field) {
	b.bytes = binary.LittleEndian.AppendUint64(b.bytes, f.low)
	if f.DType == dtypeDecimal || f.DType == dtypeUUID {
		b.bytes = binary.LittleEndian.AppendUint64(b.bytes, f.high)
	}
}

func (b *keyBuffer) numbers(keyType reader.KeyType) reader.KeyColumn {
	return reader.KeyColumn{KeyType: keyType, Items: unsafe.Pointer(unsafe.SliceData(b.bytes))}
}

// putOne gives a column of one key. A narrow number is the first bytes of its word.
func (b *keyBuffer) putOne(key any) (reader.KeyColumn, error) {
	f, err := toField(key)
	if err != nil {
		return reader.KeyColumn{}, err
	}
	if f.isString() {
		column, _, err := b.putStrings(f.DType, []string{f.text})
		return column, err
	}
	b.bytes = b.bytes[:0]
	b.appendNumber(&f)
	return b.numbers(f.KeyType), nil
}

// The reader takes slices of these in place.
var (
	dtypeOfType = map[reflect.Type]uint8{
		reflect.TypeFor[Date](): dtypeDate, reflect.TypeFor[time.Duration](): dtypeDuration,
		reflect.TypeFor[uuid.UUID](): dtypeUUID,
	}
	dtypeOfKind = map[reflect.Kind]uint8{
		reflect.Bool: dtypeBool, reflect.Int: dtypeInt64, reflect.Uint: dtypeUint64, reflect.Uintptr: dtypeUint64,
		reflect.Int8: dtypeInt8, reflect.Int16: dtypeInt16, reflect.Int32: dtypeInt32, reflect.Int64: dtypeInt64,
		reflect.Uint8: dtypeUint8, reflect.Uint16: dtypeUint16, reflect.Uint32: dtypeUint32, reflect.Uint64: dtypeUint64,
	}
)

// putSlice takes up to n keys of any slice, from the given one on.
func (b *keyBuffer) putSlice(keys any, first, n int) (reader.KeyColumn, int, error) {
	switch keys := keys.(type) {
	case []time.Time:
		return b.putNumbers(keys[first:][:n])
	case []LocalTime:
		return b.putNumbers(keys[first:][:n])
	case []Decimal:
		return b.putNumbers(keys[first:][:n])
	}
	slice := reflect.ValueOf(keys)
	element := slice.Type().Elem()
	start := unsafe.Add(slice.UnsafePointer(), uintptr(first)*element.Size())
	if element.Kind() == reflect.String {
		return b.putStrings(dtypeText, unsafe.Slice((*string)(start), n))
	}
	if isBytes(element) {
		return b.putStrings(dtypeBytes, unsafe.Slice((*[]byte)(start), n))
	}
	if element.Kind() == reflect.Interface {
		return reader.KeyColumn{}, 0, fmt.Errorf("%w: a batch cannot be a slice of interfaces, as %v is; "+
			"give a slice of one type for each key column, such as []int or []string", ErrKey, slice.Type())
	}
	dtype := cmp.Or(dtypeOfType[element], dtypeOfKind[element.Kind()])
	if dtype == 0 {
		return reader.KeyColumn{}, 0, unknownKeyType(element)
	}
	return reader.KeyColumn{DType: dtype, Items: start}, n, nil
}

// countKeys checks that a batch is slices of one length, and returns that.
func countKeys(keys []any) (int, error) {
	count := 0
	for i, column := range keys {
		slice := reflect.ValueOf(column)
		if slice.Kind() != reflect.Slice {
			return 0, fmt.Errorf("%w: a batch is a slice for each key column, not %T", ErrKey, column)
		}
		if i > 0 && slice.Len() != count {
			return 0, fmt.Errorf("%w: the key columns differ in length: %d and %d", ErrUsage, count, slice.Len())
		}
		count = slice.Len()
	}
	return count, nil
}
