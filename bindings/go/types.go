package keyless

import (
	"encoding/binary"
	"fmt"
	"math/big"
	"strings"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// A Date is a day of the calendar. It is a struct, so that a type defined as one never passes for an integer key.
type Date struct {
	Days int32 // since 1970-01-01
}

// DateOf gives the date that t's own clock shows. It fails for one that is millions of years away.
func DateOf(t time.Time) (Date, error) {
	year, month, day := t.Date()
	days := time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay
	if int64(int32(days)) != days {
		return Date{}, fmt.Errorf("%w: the year %d is out of a date's range", ErrKey, year)
	}
	return Date{int32(days)}, nil
}

// Time gives the date's midnight in UTC.
func (d Date) Time() time.Time { return time.Unix(int64(d.Days)*secondsPerDay, 0).UTC() }

// String gives the date as in "2027-01-04".
func (d Date) String() string { return d.Time().Format(time.DateOnly) }

// A LocalTime is a timestamp with no time zone. It stands for what Time's own clock shows, whatever its location.
// One that comes from a table has the location UTC.
type LocalTime struct{ Time time.Time }

// String gives the time as in "2027-01-04T09:30:00.5".
func (t LocalTime) String() string { return t.Time.Format("2006-01-02T15:04:05.999999999") }

const decimalDigits = 38

// A Decimal is an exact number of up to 38 digits: its units divided by 10 to the power of its scale.
// 1.5 and 1.50 are one key, although == tells them apart.
type Decimal struct {
	low, high uint64 // the units, in two's complement
	scale     uint8
}

var decimalLimit = new(big.Int).Exp(big.NewInt(10), big.NewInt(decimalDigits), nil)

// NewDecimal gives units / 10^scale. It fails for more than 38 digits, or a scale that is not from 0 to 38.
func NewDecimal(units *big.Int, scale int) (Decimal, error) {
	if units.CmpAbs(decimalLimit) >= 0 || scale < 0 || scale > decimalDigits {
		return Decimal{}, fmt.Errorf("%w: a decimal has up to 38 digits, and a scale from 0 to 38", ErrKey)
	}
	var bytes [16]byte
	units.FillBytes(bytes[:])
	d := Decimal{binary.BigEndian.Uint64(bytes[8:]), binary.BigEndian.Uint64(bytes[:8]), uint8(scale)}
	if units.Sign() < 0 {
		d.low, d.high = -d.low, ^d.high
		if d.low == 0 {
			d.high++
		}
	}
	return d, nil
}

// ParseDecimal reads a number such as "-12.50".
func ParseDecimal(text string) (Decimal, error) {
	whole, fraction, _ := strings.Cut(text, ".")
	units, ok := new(big.Int).SetString(whole+fraction, 10)
	if !ok || strings.ContainsAny(fraction, "+-") {
		return Decimal{}, fmt.Errorf("%w: %q is not a decimal such as -12.50", ErrKey, text)
	}
	return NewDecimal(units, len(fraction))
}

// Units gives the number times 10 to the power of its scale.
func (d Decimal) Units() *big.Int {
	units := big.NewInt(int64(d.high))
	units.Lsh(units, 64)
	return units.Add(units, new(big.Int).SetUint64(d.low))
}

// Scale gives the number of digits after the point.
func (d Decimal) Scale() int { return int(d.scale) }

// Rat gives the same number as a fraction.
func (d Decimal) Rat() *big.Rat {
	return new(big.Rat).SetFrac(d.Units(), new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(d.scale)), nil))
}

// String gives the number as in "-12.50".
func (d Decimal) String() string { return d.Rat().FloatString(d.Scale()) }

// unitsPerSecond is for the scale of a time, which is 0, 3, 6 or 9.
func unitsPerSecond(scale int) int64 { return [...]int64{1, 1e3, 1e6, 1e9}[scale/3] }
