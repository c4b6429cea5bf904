package keyless

import (
	"errors"
	"math"
	"reflect"
	"testing"
	"time"
)

// These tests cover extreme items, which the golden files lack.

func decodeOne[V Value](column ColumnInfo, word uint64) (V, error) {
	values := make([]V, 1)
	err := decode(&column, []uint64{word}, []Status{Present}, values)
	return values[0], err
}

func wantValue[V Value](t *testing.T, column ColumnInfo, word uint64, expected V) {
	t.Helper()
	if value, err := decodeOne[V](column, word); err != nil || !reflect.DeepEqual(value, expected) {
		t.Errorf("%#x gave %v and the error %v, want %v", word, value, err, expected)
	}
}

func wantRefusal[V Value](t *testing.T, column ColumnInfo, word uint64) {
	t.Helper()
	if value, err := decodeOne[V](column, word); !errors.Is(err, ErrType) {
		t.Errorf("%#x gave %v and the error %v", word, value, err)
	}
}

func TestIntegersNeverWrap(t *testing.T) {
	wantValue[uint64](t, ColumnInfo{dtype: dtypeUint64}, 1<<63, 1<<63)
	wantRefusal[int64](t, ColumnInfo{dtype: dtypeUint64}, 1<<63)
	wantRefusal[uint64](t, ColumnInfo{dtype: dtypeInt8}, 0xff)
	wantRefusal[uint8](t, ColumnInfo{dtype: dtypeInt64}, 256)
	wantValue(t, ColumnInfo{dtype: dtypeInt8, Length: 2}, 0x02ff, []int{-1, 2})
	wantRefusal[[]byte](t, ColumnInfo{dtype: dtypeInt8, Length: 2}, 0x02ff)
}

func TestHalfFloatsWidenExactly(t *testing.T) {
	for half, expected := range map[uint64]float64{
		0x0001: 0x1p-24, 0x03ff: 1023 * 0x1p-24, 0x0400: 0x1p-14, 0xc000: -2, 0x7bff: 65504, 0xfc00: math.Inf(-1),
	} {
		wantValue(t, ColumnInfo{dtype: dtypeFloat16}, half, expected)
	}
	if !math.IsNaN(float64(widenHalf(0x7e00))) || !math.Signbit(float64(widenHalf(0x8000))) {
		t.Error("NaN or -0 is lost")
	}
}

func TestTimesNeverWrap(t *testing.T) {
	seconds := ColumnInfo{dtype: dtypeDuration}
	wantValue(t, seconds, 9e9, 9e9*time.Second)
	wantRefusal[time.Duration](t, seconds, 1e10)
	wantValue(t, seconds, 1e10, Decimal{low: 1e10})
	wantRefusal[LocalTime](t, ColumnInfo{dtype: dtypeTimestamp}, math.MaxInt64)
}

func TestEveryTimestampCanBeAKey(t *testing.T) {
	for _, scale := range []int{3, 6, 9} {
		for _, count := range []int64{math.MinInt64, math.MinInt64 + 1, math.MaxInt64} {
			moment, err := toTime(count, scale)
			f, keyErr := toField(moment)
			if err := errors.Join(err, keyErr); err != nil || int64(f.low) != count || int(f.Scale) != scale {
				t.Errorf("%d at scale %d became %+v and the error %v", count, scale, f, err)
			}
		}
	}
}
