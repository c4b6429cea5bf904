package keyless

import (
	"maps"
	"math"
	"slices"

	"keyless.example/keyless/internal/reader"
)

// Kind says what a table answers with.
type Kind string

// The kinds of table.
const (
	Map    Kind = "map"    // the key's value
	Filter Kind = "filter" // present or absent
	MPHF   Kind = "mphf"   // the key's own number below the count of keys
)

// Info describes a table.
type Info struct {
	Kind          Kind
	Method        string  // as in "ribbon"
	Keys          uint64  // how many there are
	FPRate        float64 // how often a key that was not in the build gets an answer
	Seed          uint64
	FormatVersion int
	Changes       uint64 // the keys whose answers updates have changed
	KeyColumns    []ColumnInfo
	ValueColumns  []ColumnInfo // only a map has any
	Metadata      map[string]string
}

// ColumnInfo describes a column of keys or of values.
type ColumnInfo struct {
	Name      string // may be empty
	Type      string // as in "int32", "float32[384]", "decimal(10,2)", "timestamp[us, UTC]" or "kmer:31"
	Scale     int    // the digits after the point in a decimal, or in the seconds of a time
	Precision int    // a decimal's digits in all
	Length    int    // the numbers in a vector, a k-mer's k, or a hex key's digits; otherwise 0
	TimeZone  string // of a timestamp, if it has one
	HasNulls  bool

	dtype        uint8
	itemBytes    int
	answerIsItem bool // so that a single look-up need not read it
}

// The numbers of keyless_dtype in keyless.h.
const (
	dtypeBool = iota + 1
	dtypeInt8
	dtypeInt16
	dtypeInt32
	dtypeInt64
	dtypeUint8
	dtypeUint16
	dtypeUint32
	dtypeUint64
	dtypeFloat16
	dtypeFloat32
	dtypeFloat64
	dtypeText
	dtypeBytes
	dtypeDate
	dtypeTimestamp
	dtypeDuration
	dtypeDecimal
	dtypeUUID
)

// Info describes the table, even after Close.
func (t *Table) Info() Info {
	info := t.info
	info.KeyColumns = slices.Clone(info.KeyColumns)
	info.ValueColumns = slices.Clone(info.ValueColumns)
	info.Metadata = maps.Clone(info.Metadata)
	return info
}

func describe(r *reader.Reader) Info {
	keyColumns := int(r.Number(reader.KeyColumns, 0))
	columns := make([]ColumnInfo, keyColumns+int(r.Number(reader.ValueColumns, 0)))
	for i := range columns {
		columns[i] = ColumnInfo{
			Name:         r.Text(reader.ColumnName, i),
			Type:         r.Text(reader.ColumnType, i),
			Scale:        int(r.Number(reader.Scale, i)),
			Precision:    int(r.Number(reader.Precision, i)),
			Length:       int(r.Number(reader.Length, i)),
			TimeZone:     r.Text(reader.TimeZone, i),
			HasNulls:     r.Number(reader.HasNulls, i) != 0,
			dtype:        uint8(r.Number(reader.DType, i)),
			itemBytes:    int(r.Number(reader.ItemBytes, i)),
			answerIsItem: r.Number(reader.AnswerIsItem, i) != 0,
		}
	}
	metadata := map[string]string{}
	for i := range int(r.Number(reader.Metadata, 0)) {
		metadata[r.Text(reader.MetadataName, i)] = r.Text(reader.MetadataText, i)
	}
	return Info{
		Kind:          [...]Kind{1: Map, Filter, MPHF}[r.Number(reader.Kind, 0)],
		Method:        r.Text(reader.Method, 0),
		Keys:          r.Number(reader.Keys, 0),
		FPRate:        math.Ldexp(1, -int(r.Number(reader.CheckBits, 0))),
		Seed:          r.Number(reader.Seed, 0),
		FormatVersion: int(r.Number(reader.FormatVersion, 0)),
		Changes:       r.Number(reader.Changes, 0),
		KeyColumns:    columns[:keyColumns],
		ValueColumns:  columns[keyColumns:],
		Metadata:      metadata,
	}
}
