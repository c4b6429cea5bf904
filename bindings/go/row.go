package keyless

import (
	"slices"
	"time"
	"uuid"

	"keyless.example/keyless/internal/reader"
)

// Row gives a key's values in all of a map's columns, or false if the key is absent. A null is nil. Any other value has
// its column's own type, such as int16 or []float32; a float16 is a float32.
func (t *Table) Row(key ...any) ([]any, bool, error) {
	if err := t.expect(Map); err != nil {
		return nil, false, err
	}
	defer t.locks.readLock().RUnlock()
	var answer reader.Answer
	if err := t.findOne(key, reader.NoColumn, &answer); err != nil || !answer.Found() {
		return nil, false, err
	}
	s := takeScratch(0)
	defer s.release()
	rows := make([][]any, 1)
	if err := t.readRows(s, []uint64{answer.Number()}, []bool{true}, rows); err != nil {
		return nil, false, err
	}
	return rows[0], true, nil
}

// RowMany is [Table.Row] for a batch, which is a slice for each key column. An absent key's row is nil.
func (t *Table) RowMany(keys ...any) ([][]any, error) {
	if err := t.expect(Map); err != nil {
		return nil, err
	}
	count, err := countKeys(keys)
	if err != nil {
		return nil, err
	}
	rows, found := make([][]any, count), make([]bool, count)
	err = t.findMany(keys, nil, found, func(s *scratch, first int, answers []uint64) error {
		return t.readRows(s, answers, found[first:][:len(answers)], rows[first:][:len(answers)])
	})
	if err != nil {
		return nil, err
	}
	return rows, nil
}

func (t *Table) readRows(s *scratch, answers []uint64, found []bool, rows [][]any) error {
	columns := t.info.ValueColumns
	for i := range rows {
		if found[i] {
			rows[i] = make([]any, len(columns))
		}
	}
	for index := range columns {
		if err := cellReaderOf(&columns[index])(t, index, s, answers, found, rows); err != nil {
			return err
		}
	}
	return nil
}

// A cellReader fills in one column of a block of rows.
type cellReader func(t *Table, index int, s *scratch, answers []uint64, found []bool, rows [][]any) error

func readCells[V Value](t *Table, index int, s *scratch, answers []uint64, found []bool, rows [][]any) error {
	values, statuses := make([]V, len(rows)), slices.Clone(view[Status](found, len(found)))
	if err := (Column[V]{t, index}).read(s, answers, statuses, values); err != nil {
		return err
	}
	for i, status := range statuses {
		if status == Present {
			rows[i][index] = values[i]
		}
	}
	return nil
}

// For each dtype, the reader of single items and that of vectors.
var cellReaders = [...][2]cellReader{
	dtypeBool:      {readCells[bool], readCells[[]bool]},
	dtypeInt8:      {readCells[int8], readCells[[]int8]},
	dtypeInt16:     {readCells[int16], readCells[[]int16]},
	dtypeInt32:     {readCells[int32], readCells[[]int32]},
	dtypeInt64:     {readCells[int64], readCells[[]int64]},
	dtypeUint8:     {readCells[uint8], readCells[[]uint8]},
	dtypeUint16:    {readCells[uint16], readCells[[]uint16]},
	dtypeUint32:    {readCells[uint32], readCells[[]uint32]},
	dtypeUint64:    {readCells[uint64], readCells[[]uint64]},
	dtypeFloat16:   {readCells[float32], readCells[[]float32]},
	dtypeFloat32:   {readCells[float32], readCells[[]float32]},
	dtypeFloat64:   {readCells[float64], readCells[[]float64]},
	dtypeText:      {readCells[string]},
	dtypeBytes:     {readCells[[]byte]},
	dtypeDate:      {readCells[Date]},
	dtypeTimestamp: {readCells[time.Time]},
	dtypeDuration:  {readCells[time.Duration]},
	dtypeDecimal:   {readCells[Decimal]},
	dtypeUUID:      {readCells[uuid.UUID]},
}

func cellReaderOf(column *ColumnInfo) cellReader {
	if column.dtype == dtypeTimestamp && column.TimeZone == "" {
		return readCells[LocalTime]
	}
	return cellReaders[column.dtype][min(column.Length, 1)]
}
