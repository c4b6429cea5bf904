package keyless

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"structs"
	"time"
	"unsafe"
	"uuid"
)

// Value lists the types that a map's values can be read as. A read is exact, or else it is an [ErrType].
//
//   - Integers are read as any integer type, and a value that does not fit is an error.
//   - Floats are read as a float type that is at least as wide, and vectors as slices by the same rules.
//   - Text and bytes are read as string or []byte.
//   - A timestamp is a [time.Time] in UTC if its column has a time zone, and otherwise a [LocalTime].
//   - A duration is a [time.Duration], which holds 292 years, or a [Decimal] of seconds.
type Value interface {
	number | bool | string | Date | time.Time | LocalTime | time.Duration | Decimal | uuid.UUID |
		[]bool | []int | []int8 | []int16 | []int32 | []int64 | []uint | []uint8 | []uint16 | []uint32 | []uint64 |
		[]float32 | []float64
}

type number interface{ integer | float32 | float64 }

type integer interface {
	int | int8 | int16 | int32 | int64 | uint | uint8 | uint16 | uint32 | uint64
}

// view gives the same memory as n items of another type.
func view[To, From any](slice []From, n int) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(slice))), n)
}

var errMismatch = errors.New("use a type that holds it exactly")

// decode turns the reader's items into values. With no values, it checks only that the types suit each other.
func decode[V Value](column *ColumnInfo, items []uint64, statuses []Status, values []V) error {
	var err error
	switch {
	case column.Length > 0:
		err = decodeVectors(column, items, statuses, values)
	case column.dtype <= dtypeFloat64:
		err = decodeNumbers(column.dtype, items, values)
	default:
		err = decodeOthers(column, items, statuses, values)
	}
	if err == nil {
		return nil
	}
	name := "the value column"
	if column.Name != "" {
		name = fmt.Sprintf("value column %q", column.Name)
	}
	return fmt.Errorf("%w: %s has type %s, and cannot be read as %v: %v", ErrType, name, column.Type, reflect.TypeFor[V](), err)
}

// ---- Numbers and vectors ----

// decodeNumbers needs no statuses, since the reader gives 0 for a null and for an absent key.
func decodeNumbers(dtype uint8, items []uint64, values any) error {
	switch values := values.(type) {
	case []int:
		return decodeIntegers(dtype, items, values)
	case []int8:
		return decodeIntegers(dtype, items, values)
	case []int16:
		return decodeIntegers(dtype, items, values)
	case []int32:
		return decodeIntegers(dtype, items, values)
	case []int64:
		return decodeIntegers(dtype, items, values)
	case []uint:
		return decodeIntegers(dtype, items, values)
	case []uint8:
		return decodeIntegers(dtype, items, values)
	case []uint16:
		return decodeIntegers(dtype, items, values)
	case []uint32:
		return decodeIntegers(dtype, items, values)
	case []uint64:
		return decodeIntegers(dtype, items, values)
	case []float32:
		return decodeFloats(dtype, items, values)
	case []float64:
		return decodeFloats(dtype, items, values)
	case []bool:
		if dtype == dtypeBool {
			for i, item := range view[uint8](items, len(values)) {
				values[i] = item != 0
			}
			return nil
		}
	}
	return errMismatch
}

func decodeIntegers[To integer](dtype uint8, items []uint64, values []To) error {
	switch dtype {
	case dtypeInt8:
		return convertIntegers[int8](items, values)
	case dtypeInt16:
		return convertIntegers[int16](items, values)
	case dtypeInt32:
		return convertIntegers[int32](items, values)
	case dtypeInt64:
		return convertIntegers[int64](items, values)
	case dtypeUint8:
		return convertIntegers[uint8](items, values)
	case dtypeUint16:
		return convertIntegers[uint16](items, values)
	case dtypeUint32:
		return convertIntegers[uint32](items, values)
	case dtypeUint64:
		return convertIntegers[uint64](items, values)
	}
	return errMismatch
}

func convertIntegers[From, To integer](items []uint64, values []To) error {
	for i, item := range view[From](items, len(values)) {
		value := To(item)
		if From(value) != item || (value < 0) != (item < 0) {
			return fmt.Errorf("%d does not fit", item)
		}
		values[i] = value
	}
	return nil
}

func decodeFloats[To float32 | float64](dtype uint8, items []uint64, values []To) error {
	switch {
	case dtype == dtypeFloat16:
		for i, item := range view[uint16](items, len(values)) {
			values[i] = To(widenHalf(item))
		}
	case dtype == dtypeFloat32:
		for i, item := range view[float32](items, len(values)) {
			values[i] = To(item)
		}
	case dtype == dtypeFloat64 && unsafe.Sizeof(To(0)) == 8:
		copy(values, view[To](items, len(values)))
	default:
		return errMismatch
	}
	return nil
}

// widenHalf gives the float of 16 bits that has these bits.
func widenHalf(half uint16) float32 {
	sign, rest := uint32(half>>15)<<31, uint32(half&0x7fff)<<13
	if half&0x7c00 == 0x7c00 { // infinity or NaN
		return math.Float32frombits(sign | 0x7f800000 | rest)
	}
	return math.Float32frombits(sign|rest) * 0x1p112 // The exponents' biases differ by 112.
}

func decodeVectors(column *ColumnInfo, items []uint64, statuses []Status, values any) error {
	switch values := values.(type) {
	case [][]bool:
		return fillVectors(column, items, statuses, values)
	case [][]int:
		return fillVectors(column, items, statuses, values)
	case [][]int8:
		return fillVectors(column, items, statuses, values)
	case [][]int16:
		return fillVectors(column, items, statuses, values)
	case [][]int32:
		return fillVectors(column, items, statuses, values)
	case [][]int64:
		return fillVectors(column, items, statuses, values)
	case [][]uint:
		return fillVectors(column, items, statuses, values)
	case [][]uint8:
		return fillVectors(column, items, statuses, values)
	case [][]uint16:
		return fillVectors(column, items, statuses, values)
	case [][]uint32:
		return fillVectors(column, items, statuses, values)
	case [][]uint64:
		return fillVectors(column, items, statuses, values)
	case [][]float32:
		return fillVectors(column, items, statuses, values)
	case [][]float64:
		return fillVectors(column, items, statuses, values)
	}
	return errMismatch
}

// fillVectors cuts a block's vectors from one allocation.
func fillVectors[N number | bool](column *ColumnInfo, items []uint64, statuses []Status, values [][]N) error {
	length := column.Length
	numbers := make([]N, len(values)*length)
	if err := decodeNumbers(column.dtype, items, numbers); err != nil {
		return err
	}
	for i, status := range statuses {
		values[i] = nil
		if status == Present {
			values[i] = numbers[i*length:][:length:length]
		}
	}
	return nil
}

// ---- Strings, times, decimals and UUIDs ----

func decodeOthers(column *ColumnInfo, items []uint64, statuses []Status, values any) error {
	dtype, scale, hasZone := column.dtype, column.Scale, column.TimeZone != ""
	isString := dtype == dtypeText || dtype == dtypeBytes
	switch values := values.(type) {
	case []string:
		if isString {
			return decodeStrings(items, statuses, values, func(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) })
		}
	case [][]byte:
		if isString {
			return decodeStrings(items, statuses, values, func(b []byte) []byte { return b })
		}
	case []Date:
		if dtype == dtypeDate {
			copy(values, view[Date](items, len(values)))
			return nil
		}
	case []uuid.UUID:
		if dtype == dtypeUUID {
			copy(values, view[uuid.UUID](items, len(values)))
			return nil
		}
	case []time.Time:
		if dtype == dtypeTimestamp && hasZone {
			return decodeEach(items, statuses, values, func(count int64) (time.Time, error) { return toTime(count, scale) })
		}
		if dtype == dtypeTimestamp {
			return errors.New("it has no time zone, so use LocalTime")
		}
	case []LocalTime:
		if dtype == dtypeTimestamp && !hasZone {
			return decodeEach(items, statuses, values, func(count int64) (LocalTime, error) {
				t, err := toTime(count, scale)
				return LocalTime{t}, err
			})
		}
	case []time.Duration:
		if dtype == dtypeDuration {
			return decodeEach(items, statuses, values, func(count int64) (time.Duration, error) { return toDuration(count, scale) })
		}
	case []Decimal:
		if dtype == dtypeDecimal {
			return decodeEach(items, statuses, values, func(words [2]uint64) (Decimal, error) {
				return Decimal{words[0], words[1], uint8(scale)}, nil
			})
		}
		if dtype == dtypeDuration {
			return decodeEach(items, statuses, values, func(count int64) (Decimal, error) {
				return Decimal{uint64(count), uint64(count >> 63), uint8(scale)}, nil
			})
		}
	}
	return errMismatch
}

// decodeEach converts the items that are present, and gives the others the zero value.
func decodeEach[Item, V any](items []uint64, statuses []Status, values []V, convert func(Item) (V, error)) (err error) {
	clear(values)
	for i, item := range view[Item](items, len(values)) {
		if statuses[i] != Present {
			continue
		}
		if values[i], err = convert(item); err != nil {
			return err
		}
	}
	return nil
}

// storedString is a keyless_bytes, which points into the table.
type storedString struct {
	_    structs.HostLayout
	data *byte
	size int
}

// decodeStrings copies a block's strings out of the table, into one allocation.
func decodeStrings[V any](items []uint64, statuses []Status, values []V, wrap func([]byte) V) error {
	total := 0
	for _, item := range view[storedString](items, len(values)) {
		total += item.size
	}
	room := make([]byte, total)
	return decodeEach(items, statuses, values, func(item storedString) (V, error) {
		own := room[:item.size:item.size]
		room = room[copy(own, unsafe.Slice(item.data, item.size)):]
		return wrap(own), nil
	})
}

func toTime(count int64, scale int) (time.Time, error) {
	// Beyond about 2^63 seconds, the calendar of time.Time wraps around.
	const mostSeconds = 1 << 62
	units := unitsPerSecond(scale)
	seconds := count / units
	if seconds < -mostSeconds || seconds > mostSeconds {
		return time.Time{}, fmt.Errorf("%d seconds from 1970 do not fit", seconds)
	}
	return time.Unix(seconds, count%units*(1e9/units)).UTC(), nil
}

func toDuration(count int64, scale int) (time.Duration, error) {
	unit := 1e9 / unitsPerSecond(scale)
	if count > math.MaxInt64/unit || count < math.MinInt64/unit {
		return 0, errors.New("a value is longer than 292 years, so read the column as a Decimal of seconds")
	}
	return time.Duration(count * unit), nil
}
