package keyless

import (
	"fmt"
	"slices"

	"keyless.example/keyless/internal/reader"
)

// Status says what a map has for a key. Unless it is Present, the value is its type's zero value.
type Status uint8

// Absent and Present are also the false and true that the reader writes into a batch's statuses.
const (
	Absent  Status = iota // the key is not in the table
	Present               // the key has a value
	Null                  // the key is in the table, and its value is null
)

// String gives "absent", "present" or "null".
func (s Status) String() string {
	if s > Null {
		return fmt.Sprintf("Status(%d)", uint8(s))
	}
	return [...]string{"absent", "present", "null"}[s]
}

// Get gives a key's value in a map that has one value column.
func (t *Table) Get[V Value](key ...any) (V, Status, error) {
	if len(t.info.ValueColumns) != 1 {
		return *new(V), Absent, t.noLoneColumn()
	}
	return Column[V]{t, 0}.Get(key...)
}

// GetMany is [Table.Get] for a batch, which is a slice for each key column.
func (t *Table) GetMany[V Value](keys ...any) ([]V, []Status, error) {
	if len(t.info.ValueColumns) != 1 {
		return nil, nil, t.noLoneColumn()
	}
	return Column[V]{t, 0}.GetMany(keys...)
}

func (t *Table) noLoneColumn() error {
	if err := t.expect(Map); err != nil {
		return err
	}
	return fmt.Errorf("%w: the map has %d value columns; use Column, ColumnAt or Row", ErrUsage, len(t.info.ValueColumns))
}

// A Column reads one of a map's value columns as the type V. It is safe across goroutines, as its table is.
type Column[V Value] struct {
	table *Table
	index int
}

// Column picks a map's value column by its name.
func (t *Table) Column[V Value](name string) (Column[V], error) {
	var names []string
	for _, column := range t.info.ValueColumns {
		names = append(names, column.Name)
	}
	index := slices.Index(names, name)
	if index < 0 && t.info.Kind == Map {
		return Column[V]{}, fmt.Errorf("%w: no value column is named %q; the names are %q", ErrUsage, name, names)
	}
	return t.ColumnAt[V](index)
}

// ColumnAt picks a map's value column by its number, from 0.
func (t *Table) ColumnAt[V Value](index int) (Column[V], error) {
	if err := t.expect(Map); err != nil {
		return Column[V]{}, err
	}
	if count := len(t.info.ValueColumns); index < 0 || index >= count {
		return Column[V]{}, fmt.Errorf("%w: the value columns are numbered 0 to %d, not %d", ErrUsage, count-1, index)
	}
	if err := decode[V](&t.info.ValueColumns[index], nil, nil, nil); err != nil {
		return Column[V]{}, err
	}
	return Column[V]{t, index}, nil
}

var errZeroColumn = fmt.Errorf("%w: a Column must come from Table.Column or Table.ColumnAt", ErrUsage)

// Get gives a key's value.
func (c Column[V]) Get(key ...any) (V, Status, error) {
	var zero V
	t := c.table
	if t == nil {
		return zero, Absent, errZeroColumn
	}
	defer t.locks.readLock().RUnlock()
	column := &t.info.ValueColumns[c.index]
	if column.Length > 0 {
		return c.getVector(key)
	}
	toRead := c.index
	if column.answerIsItem {
		toRead = reader.NoColumn
	}
	var answer reader.Answer
	if err := t.findOne(key, toRead, &answer); err != nil {
		return zero, Absent, err
	}
	if column.answerIsItem && answer.Found() {
		answer.Item()[0] = answer.Number()
	}
	var value [1]V
	status := [1]Status{statusOf(answer.Found(), answer.IsNull())}
	if err := decode(column, answer.Item(), status[:], value[:]); err != nil {
		return zero, Absent, err
	}
	return value[0], status[0], nil
}

// getVector is Get for an item that is too large for a reader.Answer. The caller holds the read lock.
func (c Column[V]) getVector(key []any) (V, Status, error) {
	var zero V
	var answer reader.Answer
	if err := c.table.findOne(key, reader.NoColumn, &answer); err != nil {
		return zero, Absent, err
	}
	s := takeScratch(0)
	defer s.release()
	var value [1]V
	status := [1]Status{statusOf(answer.Found(), false)}
	if err := c.read(s, []uint64{answer.Number()}, status[:], value[:]); err != nil {
		return zero, Absent, err
	}
	return value[0], status[0], nil
}

func statusOf(found, isNull bool) Status {
	switch {
	case !found:
		return Absent
	case isNull:
		return Null
	}
	return Present
}

// GetMany is [Column.Get] for a batch, which is a slice for each key column.
func (c Column[V]) GetMany(keys ...any) ([]V, []Status, error) {
	count, err := countKeys(keys)
	if err != nil {
		return nil, nil, err
	}
	values, statuses := make([]V, count), make([]Status, count)
	if err := c.GetInto(values, statuses, keys...); err != nil {
		return nil, nil, err
	}
	return values, statuses, nil
}

// GetInto is [Column.GetMany] into the caller's slices, which must be as long as the batch.
// After an error, their contents mean nothing.
func (c Column[V]) GetInto(values []V, statuses []Status, keys ...any) error {
	if c.table == nil {
		return errZeroColumn
	}
	count, err := countKeys(keys)
	if err != nil {
		return err
	}
	if len(values) != count || len(statuses) != count {
		return fmt.Errorf("%w: there are %d keys, but %d values and %d statuses", ErrUsage, count, len(values), len(statuses))
	}
	return c.table.findMany(keys, nil, view[bool](statuses, count), func(s *scratch, first int, answers []uint64) error {
		return c.read(s, answers, statuses[first:][:len(answers)], values[first:][:len(answers)])
	})
}

// read gives the values for a block of answers. Each status comes as Absent or Present, and may become Null.
func (c Column[V]) read(s *scratch, answers []uint64, statuses []Status, values []V) error {
	column := &c.table.info.ValueColumns[c.index]
	for step := max(1, blockBytes/column.itemBytes); ; { // Long vectors are read a few at a time.
		n := min(step, len(answers))
		s.items = slices.Grow(s.items, n*column.itemBytes/8+1)
		var isNull []bool
		if column.HasNulls {
			isNull = s.isNull[:n]
		}
		c.table.reader.Read(c.index, answers[:n], view[bool](statuses, n), s.items, isNull)
		for i := range isNull {
			statuses[i] = statusOf(statuses[i] == Present, isNull[i])
		}
		if err := decode(column, s.items, statuses[:n], values[:n]); err != nil || n == len(answers) {
			return err
		}
		answers, statuses, values = answers[n:], statuses[n:], values[n:]
	}
}
