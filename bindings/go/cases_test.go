package keyless_test

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"uuid"

	"keyless.example/keyless"
)

// TestSharedCases runs the list that every language passes. tests/bindings/write_cases.py describes its lines.
func TestSharedCases(t *testing.T) {
	text := must(os.ReadFile(cmp.Or(os.Getenv("CASES"), "../../build/bindings/cases/cases.tsv")))
	var tables [][][]string
	for line := range strings.Lines(string(text)) {
		switch fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t"); fields[0] {
		case "damaged":
			_, err := keyless.Open(fields[1])
			wantError(t, err, keyless.ErrFormat)
			_, err = keyless.FromBytes(must(os.ReadFile(fields[1])))
			wantError(t, err, keyless.ErrFormat)
		case "table":
			tables = append(tables, [][]string{fields})
		default:
			tables[len(tables)-1] = append(tables[len(tables)-1], fields)
		}
	}
	if len(tables) == 0 {
		t.Fatal("the list has no tables")
	}
	for _, lines := range tables {
		path := lines[0][1]
		t.Run(filepath.Base(filepath.Dir(path))+"/"+filepath.Base(path), func(t *testing.T) {
			checkTable(t, must(keyless.Open(path)), lines)
			checkTable(t, must(keyless.FromBytes(must(os.ReadFile(path)), keyless.NoVerify)), lines)
		})
	}
}

func checkTable(t *testing.T, table *keyless.Table, lines [][]string) {
	defer table.Close()
	info := table.Info()
	var keyColumns, valueColumns, answers []string
	var keys [][]any
	metadata, changes := map[string]string{}, "0"
	for _, line := range lines {
		switch fields := line[1:]; line[0] {
		case "table":
			checkBits := -math.Ilogb(info.FPRate)
			want(t, fmt.Sprintf("%s %s %d %d %d", info.Kind, info.Method, info.Keys, checkBits, info.FormatVersion),
				strings.Join(fields[1:], " "))
		case "changes":
			changes = fields[0]
		case "key_column":
			keyColumns = append(keyColumns, strings.Join(fields, " "))
		case "value_column":
			valueColumns = append(valueColumns, strings.Join(fields, " "))
		case "metadata":
			metadata[fields[0]] = fields[1]
		case "ask":
			arrow := slices.Index(fields, "=>")
			keys = append(keys, parseKey(fields[:arrow]))
			answers = append(answers, normalize(fields[arrow+1:]))
		case "refuse":
			key := parseKey(fields)
			_, err := askOne(table, key)
			wantError(t, err, keyless.ErrKey)
			_, err = askMany(table, transpose([][]any{key, key}))
			wantError(t, err, keyless.ErrKey)
		default:
			t.Fatalf("unknown line %q", line)
		}
	}
	want(t, spellColumns(info.KeyColumns), keyColumns)
	want(t, spellColumns(info.ValueColumns), valueColumns)
	want(t, info.Metadata, metadata)
	want(t, fmt.Sprint(info.Changes), changes)
	if len(keys) > 0 {
		checkAnswers(t, table, keys, answers)
	}
}

func checkAnswers(t *testing.T, table *keyless.Table, keys [][]any, answers []string) {
	batch := transpose(keys)
	many, found := must(askMany(table, batch)), must(table.ContainsMany(batch...))
	for i, key := range keys {
		want(t, must(askOne(table, key)), answers[i])
		want(t, many[i], answers[i])
		want(t, must(table.Contains(key...)), answers[i] != "absent")
		want(t, found[i], answers[i] != "absent")
	}
	for index, column := range table.Info().ValueColumns {
		items := slices.Clone(answers)
		for i := range items {
			if items[i] != "absent" {
				items[i] = strings.Split(items[i], "\t")[index]
			}
		}
		checkerOf(column)(t, table, index, keys, items)
	}
}

func checkerOf(column keyless.ColumnInfo) func(*testing.T, *keyless.Table, int, [][]any, []string) {
	switch dtype := dtypeOf(column); {
	case column.Length > 0:
		return checkColumn[[]float64]
	case strings.HasPrefix(dtype, "int"):
		return checkColumn[int64]
	case strings.HasPrefix(dtype, "uint"):
		return checkColumn[uint64]
	case strings.HasPrefix(dtype, "float"):
		return checkColumn[float64]
	case dtype == "timestamp" && column.TimeZone == "":
		return checkColumn[keyless.LocalTime]
	default:
		return map[string]func(*testing.T, *keyless.Table, int, [][]any, []string){
			"bool": checkColumn[bool], "text": checkColumn[string], "bytes": checkColumn[[]byte],
			"date": checkColumn[keyless.Date], "timestamp": checkColumn[time.Time], "uuid": checkColumn[uuid.UUID],
			"duration": checkColumn[time.Duration], "decimal": checkColumn[keyless.Decimal],
		}[dtype]
	}
}

func checkColumn[V keyless.Value](t *testing.T, table *keyless.Table, index int, keys [][]any, items []string) {
	check := func(value V, status keyless.Status, item string) {
		if status == keyless.Present {
			want(t, spell(value), item)
		} else {
			want(t, status.String(), item)
			want(t, value, *new(V))
		}
	}
	column := must(table.ColumnAt[V](index))
	values, statuses := must2(column.GetMany(transpose(keys)...))
	for i, key := range keys {
		check(values[i], statuses[i], items[i])
		value, status := must2(column.Get(key...))
		check(value, status, items[i])
	}
}

func askOne(table *keyless.Table, key []any) (string, error) {
	switch table.Info().Kind {
	case keyless.Filter:
		found, err := table.Contains(key...)
		return spellAnswer(found), err
	case keyless.MPHF:
		index, found, err := table.Index(key...)
		return spellAnswer(found, index), err
	}
	row, found, err := table.Row(key...)
	return spellAnswer(found, row...), err
}

func askMany(table *keyless.Table, batch []any) (answers []string, err error) {
	switch table.Info().Kind {
	case keyless.Filter:
		found, err := table.ContainsMany(batch...)
		for i := range found {
			answers = append(answers, spellAnswer(found[i]))
		}
		return answers, err
	case keyless.MPHF:
		indexes, found, err := table.IndexMany(batch...)
		for i := range found {
			answers = append(answers, spellAnswer(found[i], indexes[i]))
		}
		return answers, err
	}
	rows, err := table.RowMany(batch...)
	for _, row := range rows {
		answers = append(answers, spellAnswer(row != nil, row...))
	}
	return answers, err
}

// transpose turns keys into a typed slice for each column. Integers become those of the first key's type, modulo 2^64.
func transpose(keys [][]any) (batch []any) {
	for c, first := range keys[0] {
		column := reflect.Zero(reflect.SliceOf(reflect.TypeOf(first)))
		for _, key := range keys {
			column = reflect.Append(column, reflect.ValueOf(key[c]).Convert(reflect.TypeOf(first)))
		}
		batch = append(batch, column.Interface())
	}
	return batch
}

func parseKey(items []string) (key []any) {
	for _, item := range items {
		key = append(key, parseItem(item))
	}
	return key
}

func parseItem(item string) any {
	tag, text, _ := strings.Cut(item, ":")
	switch tag {
	case "bool":
		return text == "1"
	case "int":
		if number, err := strconv.ParseInt(text, 10, 64); err == nil {
			return number
		}
		return must(strconv.ParseUint(text, 10, 64))
	case "text":
		return string(must(hex.DecodeString(text)))
	case "bytes":
		return must(hex.DecodeString(text))
	case "uuid":
		return uuid.MustParse(text)
	case "date":
		return keyless.Date{Days: int32(must(strconv.Atoi(text)))}
	case "local":
		return keyless.LocalTime{Time: parseItem("instant:" + text).(time.Time).UTC()}
	case "instant":
		seconds, nanoseconds := new(big.Int).DivMod(toNanoseconds(text), big.NewInt(1e9), new(big.Int))
		return time.Unix(seconds.Int64(), nanoseconds.Int64())
	case "duration":
		return time.Duration(toNanoseconds(text).Int64())
	case "decimal":
		scale, units := parseScaled(text)
		return must(keyless.NewDecimal(units, scale))
	}
	panic("unknown item " + item)
}

func parseScaled(text string) (int, *big.Int) {
	scale, digits, _ := strings.Cut(text, ":")
	units, _ := new(big.Int).SetString(digits, 10)
	return must(strconv.Atoi(scale)), units
}

func toNanoseconds(text string) *big.Int {
	scale, count := parseScaled(text)
	return count.Mul(count, big.NewInt(int64(math.Pow10(9-scale))))
}

// normalize respells an answer's times as spell does, since Go's types do not keep a unit.
func normalize(items []string) string {
	items = slices.Clone(items)
	for i, item := range items {
		if tag, _, _ := strings.Cut(item, ":"); tag == "local" || tag == "instant" || tag == "duration" {
			items[i] = spell(parseItem(item))
		}
	}
	return strings.Join(items, "\t")
}

func spellAnswer(found bool, row ...any) string {
	if !found {
		return "absent"
	}
	var items []string
	for _, item := range row {
		items = append(items, spell(item))
	}
	return cmp.Or(strings.Join(items, "\t"), "present")
}

func spell(item any) string {
	switch item := item.(type) {
	case nil:
		return "null"
	case bool:
		return map[bool]string{false: "bool:0", true: "bool:1"}[item]
	case float32, float64:
		return fmt.Sprintf("float:%016x", math.Float64bits(reflect.ValueOf(item).Float()))
	case []float32, []float64:
		var numbers []string
		for _, number := range reflect.ValueOf(item).Seq2() {
			numbers = append(numbers, strings.TrimPrefix(spell(number.Interface()), "float:"))
		}
		return "vector:" + strings.Join(numbers, ",")
	case string:
		return fmt.Sprintf("text:%x", item)
	case []byte:
		return fmt.Sprintf("bytes:%x", item)
	case uuid.UUID:
		return fmt.Sprintf("uuid:%x", item[:])
	case keyless.Date:
		return fmt.Sprintf("date:%d", item.Days)
	case keyless.LocalTime:
		return "local:" + item.String()
	case time.Time:
		return "instant:" + item.UTC().String()
	case time.Duration:
		return "duration:" + item.String()
	case keyless.Decimal:
		return fmt.Sprintf("decimal:%d:%d", item.Scale(), item.Units())
	}
	return fmt.Sprintf("int:%d", item)
}

func dtypeOf(column keyless.ColumnInfo) string {
	return column.Type[:strings.IndexAny(column.Type+":", "[(:")]
}

func spellColumns(columns []keyless.ColumnInfo) (lines []string) {
	for _, column := range columns {
		lines = append(lines, column.Name+" "+dtypeOf(column))
	}
	return lines
}

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func must2[A, B any](a A, b B, err error) (A, B) { return must(a, err), b }

func want[T any](t *testing.T, got, expected T) {
	if !reflect.DeepEqual(got, expected) {
		t.Helper()
		t.Fatalf("got %v, want %v", got, expected)
	}
}

func wantError(t *testing.T, err, kind error) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("got the error %v, want %v", err, kind)
	}
}
