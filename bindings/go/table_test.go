package keyless_test

import (
	"errors"
	"io/fs"
	"math/big"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"uuid"

	"keyless.example/keyless"
)

const golden = "../../tests/format/golden/v2/"

// A member of each of these golden tables.
const (
	id  = 1593498717746897347                      // columns-every-type and columns-lone-float-null
	url = "https://example.org/13b1e7cd4787df28/x" // columns-strings, where its city is "a, b"
)

var (
	vectorKey = uuid.MustParse("f8df52417eb94580ae67d91219f6a963") // columns-vector
	moment    = time.UnixMicro(40719347828).UTC()                  // columns-lone-null
	tuple     = []any{                                             // columns-tuple-key, where its value is 127
		[]byte("a"), -13845, false, keyless.Date{Days: 18828}, keyless.LocalTime{Time: time.Unix(62726631097, 0).UTC()},
		must(keyless.ParseDecimal("157922170994442198.98")), vectorKey, "1E7019DBED8D915EAb",
	}
)

func open(t *testing.T, name string) *keyless.Table {
	table := must(keyless.Open(golden + name + ".kl"))
	t.Cleanup(func() { want(t, table.Close(), nil) })
	return table
}

// last gives the error of a call with any number of results.
func last(results ...any) error {
	err, _ := results[len(results)-1].(error)
	return err
}

func TestOpenRefusesWhatIsNoTable(t *testing.T) {
	wantError(t, last(keyless.Open(golden+"missing.kl")), fs.ErrNotExist)
	wantError(t, last(keyless.Open(t.TempDir())), keyless.ErrFormat)
	wantError(t, last(keyless.FromBytes(nil)), keyless.ErrFormat)
	pathError, _ := errors.AsType[*fs.PathError](last(keyless.Open("go.mod")))
	want(t, pathError.Path, "go.mod")
}

func TestNoVerifySkipsTheChecksum(t *testing.T) {
	data := must(os.ReadFile(golden + "slots-text.kl"))
	data[len(data)-1] ^= 1
	wantError(t, last(keyless.FromBytes(data)), keyless.ErrFormat)
	want(t, must(keyless.FromBytes(data, keyless.NoVerify)).Close(), nil)
}

func TestValuesOutliveTheTableAndItsBytes(t *testing.T) {
	data := must(os.ReadFile(golden + "columns-strings.kl"))
	copied := must(keyless.FromBytes(data))
	clear(data)
	for _, table := range []*keyless.Table{copied, open(t, "columns-strings")} {
		city, _ := must2(must(table.Column[string]("city")).Get(url))
		cities, _ := must2(must(table.Column[[]byte]("city")).GetMany([]string{url, url}))
		want(t, table.Close(), nil)
		cities[0] = append(cities[0], "!"...)
		want(t, []string{city, string(cities[0]), string(cities[1])}, []string{"a, b", "a, b!", "a, b"})
		want(t, table.Info().ValueColumns[0].Name, "city")
	}
}

func TestEveryLookUpFailsAfterClose(t *testing.T) {
	table, hash := open(t, "columns-vector"), open(t, "sweep-checked")
	want(t, errors.Join(table.Close(), hash.Close()), nil)
	keys := []uuid.UUID{vectorKey}
	for _, table := range []*keyless.Table{table, {}} {
		wantError(t, last(table.Contains(vectorKey)), keyless.ErrClosed)
		wantError(t, last(table.ContainsMany(keys[:0])), keyless.ErrClosed)
		wantError(t, last(table.Get[[]float32](vectorKey)), keyless.ErrClosed)
		wantError(t, last(table.GetMany[[]float32](keys)), keyless.ErrClosed)
		wantError(t, last(table.Row(vectorKey)), keyless.ErrClosed)
		wantError(t, last(table.RowMany(keys)), keyless.ErrClosed)
	}
	wantError(t, last(hash.Index(1)), keyless.ErrClosed)
	wantError(t, last(hash.IndexMany([]int{1})), keyless.ErrClosed)
}

func TestCloseDuringLookUpsGivesRightAnswersOrErrClosed(t *testing.T) {
	urls := slices.Repeat([]string{url}, 3000)
	for range 20 {
		table := open(t, "columns-strings")
		column := must(table.Column[string]("city"))
		var started, done sync.WaitGroup
		for i := range 6 {
			started.Add(1)
			done.Go(func() {
				for round := 0; ; round++ {
					city, _, err := column.Get(url)
					cities := []string{city}
					if i%2 == 0 {
						cities, _, err = column.GetMany(urls)
					}
					if round == 0 {
						started.Done()
					}
					if errors.Is(err, keyless.ErrClosed) {
						return
					}
					if err != nil || cities[len(cities)-1] != "a, b" {
						t.Errorf("a wrong answer, or the error %v", err)
						return
					}
					runtime.Gosched()
				}
			})
		}
		started.Wait()
		done.Go(func() { table.Close() })
		want(t, table.Close(), nil)
		done.Wait()
	}
}

func TestAColumnKeepsItsTableOpen(t *testing.T) {
	column := must(must(keyless.Open(golden + "columns-strings.kl")).Column[string]("city"))
	for range 3 {
		runtime.GC()
		city, _ := must2(column.Get(url))
		want(t, city, "a, b")
	}
}

func TestCallsThatATableCannotAnswerAreErrors(t *testing.T) {
	filter, hash, table := open(t, "filter-default"), open(t, "sweep-checked"), open(t, "columns-every-type")
	for _, err := range []error{
		last(filter.Get[int](1)), last(filter.GetMany[int]([]int{1})), last(filter.Row(1)), last(filter.RowMany([]int{1})),
		last(filter.Index(1)), last(filter.Column[int]("")), last(hash.Get[int](1)), last(hash.ColumnAt[int](0)),
		last(table.Index(id)), last(table.IndexMany([]int{id})), last(table.Get[bool](id)),
		last(table.Column[int]("missing")), last(table.ColumnAt[int](-1)), last(table.ColumnAt[int](22)),
		last(table.ContainsMany([]int{1}, []int{1, 2})),
		must(table.Column[int]("int8")).GetInto(make([]int, 1), make([]keyless.Status, 2), []int{1, 2}),
		must(table.Column[int]("int8")).GetInto(make([]int, 2), nil, []int{1, 2}),
		last(keyless.Column[int]{}.Get(1)), last(keyless.Column[int]{}.GetMany([]int{1})),
	} {
		wantError(t, err, keyless.ErrUsage)
	}
}

func TestKeysOfTheWrongTypeAreErrors(t *testing.T) {
	table := open(t, "columns-lone-float-null")
	for _, key := range []any{nil, 1.5, "1", time.Second, time.Now(), vectorKey, []int{1}, new(1), [2]byte{}, struct{}{}} {
		wantError(t, last(table.Contains(key)), keyless.ErrKey)
	}
	for _, keys := range []any{nil, 1, []float64{1}, []any{1}, []string{}, []time.Time{}, []time.Duration{1}, [][]int{{1}}} {
		wantError(t, last(table.ContainsMany(keys)), keyless.ErrKey)
	}
	wantError(t, last(table.Contains()), keyless.ErrKey)
	wantError(t, last(table.ContainsMany()), keyless.ErrKey)
	wantError(t, last(table.Contains(slices.Repeat([]any{1}, 40)...)), keyless.ErrKey)

	times := open(t, "columns-lone-null")
	wantError(t, last(times.Contains(moment)), keyless.ErrKey)
	tooFine := keyless.LocalTime{Time: time.Date(3000, 1, 1, 0, 0, 0, 1, time.UTC)}
	wantError(t, last(times.ContainsMany([]keyless.LocalTime{{Time: moment}, tooFine})), keyless.ErrKey)
}

func wantMessage(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

func TestATypeDefinedAsADateOrUUIDMustBeConverted(t *testing.T) {
	type day keyless.Date
	type token uuid.UUID
	integers, uuids := open(t, "columns-lone-float-null"), open(t, "columns-vector")
	wantMessage(t, last(integers.Contains(day{7})), "keyless.Date, convert it")
	wantMessage(t, last(integers.ContainsMany([]day{{7}})), "keyless.Date, convert it")
	wantMessage(t, last(uuids.Contains(token(vectorKey))), "uuid.UUID, convert it")
	wantMessage(t, last(uuids.ContainsMany([]token{token(vectorKey)})), "uuid.UUID, convert it")
}

func TestErrorsNameTheirCause(t *testing.T) {
	wantMessage(t, last(open(t, "columns-lone-float-null").ContainsMany([]any{7})), "give a slice of one type")

	digests := open(t, "digests")
	size := digests.Info().KeyColumns[0].Length / 2
	wantMessage(t, last(digests.Contains(make([]byte, size))), "write them in hex")
	tooShort := last(digests.Contains(strings.Repeat("a", size)))
	want(t, strings.HasSuffix(tooShort.Error(), "hex digits"), true)

	data := must(os.ReadFile(golden + "slots-text.kl"))
	wantMessage(t, last(keyless.FromBytes(data[:200])), "the table is damaged (it is cut short)")
	wantMessage(t, last(keyless.Open("go.mod")), "this is not a keyless table")
}

func TestAValueIsReadExactlyOrNotAtAll(t *testing.T) {
	table := open(t, "columns-every-type")
	for _, err := range []error{
		last(table.Column[float32]("float64")), last(table.Column[float64]("int64")), last(table.Column[int]("float16")),
		last(table.Column[int]("text")), last(table.Column[string]("int8")), last(table.Column[bool]("uint8")),
		last(table.Column[int32]("date")), last(table.Column[time.Time]("local")), last(table.Column[float32]("vector")),
		last(table.Column[keyless.LocalTime]("zoned")), last(table.Column[[]float32]("float32")),
		last(table.Column[[]int]("vector")), last(table.Column[float64]("price")), last(table.Column[[]byte]("uuid")),
		last(must(table.Column[int8]("int64")).Get(id)), last(must(table.Column[int8]("int64")).GetMany([]int{id})),
		last(open(t, "columns-lone-float-null").Get[string](0)),
		last(open(t, "columns-lone-float-null").GetMany[string]([]int{})),
	} {
		wantError(t, err, keyless.ErrType)
	}
}

func TestEqualKeysMatchInAnyGoType(t *testing.T) {
	type userID int64
	type link string
	table, links := open(t, "columns-lone-float-null"), open(t, "columns-strings")
	for _, key := range []any{id, uint(id), userID(id), must(keyless.ParseDecimal("1593498717746897347.00"))} {
		want(t, must(table.Contains(key)), true)
		want(t, must(table.ContainsMany(transpose([][]any{{key}})...)), []bool{true})
	}
	for _, key := range []any{link(url), []byte(url)} {
		want(t, must(links.Contains(key)), true)
		want(t, must(links.ContainsMany(transpose([][]any{{key}})...)), []bool{true})
	}
	want(t, must(links.ContainsMany([]string{"", ""})), []bool{false, false})
	want(t, must(links.Contains([]byte(nil))), false)

	sameClock := moment.Add(-time.Hour).In(time.FixedZone("", 3600))
	want(t, must(open(t, "columns-lone-null").Contains(keyless.LocalTime{Time: sameClock})), true)
}

func TestKeysMayLieBesidePointers(t *testing.T) {
	request := &struct {
		name *string
		ids  [2]int16
	}{new("name"), [2]int16{-13845, -13845}}
	batch := transpose([][]any{tuple, tuple})
	batch[1] = request.ids[:]
	want(t, must(open(t, "columns-tuple-key").ContainsMany(batch...)), []bool{true, true})
}

func TestBatchesSpanBlocks(t *testing.T) {
	const repeats = 2500
	both := slices.Repeat([]keyless.Status{keyless.Present, keyless.Absent}, repeats)

	weights, statuses := must2(open(t, "columns-lone-float-null").GetMany[float32](slices.Repeat([]int{id, 0}, repeats)))
	want(t, weights, slices.Repeat([]float32{8.125, 0}, repeats))
	want(t, statuses, both)

	urls := slices.Repeat([]string{url, strings.Repeat("x", 1000)}, repeats)
	urls[1] = strings.Repeat("x", 1<<20)
	cities, statuses := must2(must(open(t, "columns-strings").Column[string]("city")).GetMany(urls))
	want(t, cities, slices.Repeat([]string{"a, b", ""}, repeats))
	want(t, statuses, both)

	// No one unit holds both of these times, and the decimals differ in scale.
	times := []keyless.LocalTime{{Time: moment}, {Time: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}}
	_, statuses = must2(open(t, "columns-lone-null").GetMany[keyless.Date](slices.Repeat(times, repeats)))
	want(t, statuses, both)

	finer := slices.Clone(tuple)
	finer[5] = must(keyless.ParseDecimal("157922170994442198.9800"))
	batch := transpose(slices.Repeat([][]any{tuple, tuple, tuple, finer}, 600))
	numbers, _ := must2(open(t, "columns-tuple-key").GetMany[int](batch...))
	want(t, numbers, slices.Repeat([]int{127}, 2400))
}

func TestSingleLookUpsAllocateNothing(t *testing.T) {
	weights, links := open(t, "columns-lone-float-null"), open(t, "columns-strings")
	type userID int64
	type link string
	number, text, bytes := int64(id), strings.Clone(url), []byte(url)
	want(t, testing.AllocsPerRun(100, func() {
		must2(weights.Get[float64](number))
		must(weights.Contains(userID(number)))
		must(links.Contains(text))
		must(links.Contains(link(text)))
		must(links.Contains(bytes))
	}), 0)
}

func TestDecimalsKeepEveryDigit(t *testing.T) {
	nines := strings.Repeat("9", 38)
	for _, text := range []string{"0", "-0.05", "12.50", "-18446744073709551616", nines, "-0." + nines} {
		want(t, must(keyless.ParseDecimal(text)).String(), text)
	}
	for _, text := range []string{"", ".", ".-5", "1e3", "1.2.3", "1_000", " 1", nines + "9", "0.0" + nines} {
		wantError(t, last(keyless.ParseDecimal(text)), keyless.ErrKey)
	}
	wantError(t, last(keyless.NewDecimal(big.NewInt(1), -1)), keyless.ErrKey)
}

func TestADateIsThatOfTheTimesOwnClock(t *testing.T) {
	evening := time.Date(1969, 12, 31, 23, 0, 0, 0, time.FixedZone("", -5*3600))
	want(t, must(keyless.DateOf(evening)).Days, -1)
	want(t, keyless.Date{Days: -1}.String(), "1969-12-31")
	wantError(t, last(keyless.DateOf(evening.AddDate(6e6, 0, 0))), keyless.ErrKey)
}
