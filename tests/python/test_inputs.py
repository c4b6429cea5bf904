"""Every sort of input gives the table, and the answers, that a list of its items gives."""

import array
import collections

import keyless
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from .support import Arrow, run_script, words

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
TEXT = ["", "a", "a\0b", "twelve bytes", "thirteen byte", "é€🔑" * 9, *words(40)]
PRINTABLE = [text for text in TEXT if text.isprintable()]
BINARY = [b"\0", b"\xff\0", *(text.encode() for text in TEXT)]
DIGESTS = [bytes([number]) * 19 + b"\0" for number in range(200, 240)]
FLOATS = [0.5, -2.0, 65504.0, 2.0**-24, float("inf"), *map(float, range(20))]


def extremes(dtype):
    return [int(np.iinfo(dtype).min), int(np.iinfo(dtype).max), *range(1, 40)]


def assert_reads_as(column, items):
    """As values, and unless the items are floats or booleans, as keys and as queries."""
    places = range(len(items))
    assert keyless.Map(places, column).get_many(places).tolist() == items
    if items and not isinstance(items[0], float | bool | np.floating):
        expected = keyless.Map(items, places, on_duplicate="last")
        assert bytes(keyless.Map(column, places, on_duplicate="last")) == bytes(expected)
        assert expected.get_many(column).tolist() == [expected[item] for item in items]


@pytest.mark.parametrize(
    "form", [tuple, collections.deque, lambda items: dict.fromkeys(items).keys(), lambda items: array.array("q", items)]
)
def test_collections(form):
    items = extremes("int64")
    assert_reads_as(form(items), items)


@pytest.mark.parametrize("count", [0, 1, 2**16, 2**16 + 1, 200_000])
def test_generators_of_any_length(count):
    keys = words(count)
    table = keyless.Map(iter(keys), iter(range(count)))
    assert bytes(table) == bytes(keyless.Map(keys, np.arange(count)))
    assert table.get_many(iter(keys)).tolist() == list(range(count))


def test_a_generator_may_refill_the_object_that_it_yields():
    def pairs():
        pair = [bytearray(20), 0]
        for number, digest in enumerate(DIGESTS):
            pair[0][:], pair[1] = digest, number
            yield pair

    assert bytes(keyless.Map(pairs())) == bytes(keyless.Map(DIGESTS, row_numbers=True))
    assert bytes(keyless.Filter(memoryview(key) for key, _ in pairs())) == bytes(keyless.Filter(DIGESTS))


@pytest.mark.parametrize(
    ("dtype", "items"),
    [
        *((dtype, extremes(dtype)) for dtype in [*INTEGERS, "longlong"]),
        *((dtype, FLOATS) for dtype in ["float16", "float32", "float64", "longdouble"]),
        ("bool", [True, False, False] * 9),
        ("U", TEXT),
        ("S", [text.encode() for text in PRINTABLE]),
        ("V20", DIGESTS),
        ("T", TEXT),
        ("O", TEXT),
        ("O", BINARY),
        ("O", extremes("uint64")),
    ],
)
def test_numpy_arrays_in_any_layout(dtype, items):
    whole = np.array(items, dtype)
    whole.flags.writeable = False
    layouts = [whole, whole[3:], whole[::-1], whole[1::3], np.broadcast_to(whole[1:2], 5), whole[:0]]
    layouts.append(np.stack([whole, whole], axis=1)[:, 1])
    if dtype not in ("T", "O"):
        layouts.append(whole.astype(whole.dtype.newbyteorder()))
        layouts.append(np.frombuffer(b"\0" + whole.tobytes(), whole.dtype, offset=1))
    for column in layouts:
        assert_reads_as(column, column.tolist())


def test_an_s_array_of_text_serves_a_text_table():
    column = np.array([text.encode() for text in PRINTABLE])
    table = keyless.PerfectHash(column, key_type="text")
    assert bytes(table) == bytes(keyless.PerfectHash(PRINTABLE))
    assert table.index_many(column).tolist() == table.index_many(PRINTABLE).tolist()


def test_digests_in_an_s_array_are_refused_with_a_pointer_to_v():
    column = np.array(DIGESTS, "S20")
    for call in [keyless.Filter, keyless.Filter(DIGESTS).contains_many, lambda c: keyless.Map(range(len(c)), c)]:
        with pytest.raises((TypeError, ValueError), match="V20"):
            call(column)
    assert keyless.Filter(column.view("V20")).contains_many(DIGESTS).all()


def test_a_mutable_map_from_a_signed_array_takes_negative_values():
    table = keyless.Map(["a"], np.zeros(1, np.int64), mutable=True)
    table["a"] = -1
    assert table["a"] == -1


ARROW = [
    *((pa.type_for_alias(name), extremes(name)) for name in INTEGERS),
    *((type_, FLOATS) for type_ in [pa.float16(), pa.float32(), pa.float64()]),
    (pa.bool_(), [True, False, False] * 9),
    *((type_, TEXT) for type_ in [pa.string(), pa.large_string(), pa.string_view()]),
    *((type_, BINARY) for type_ in [pa.binary(), pa.large_binary(), pa.binary_view()]),
    (pa.binary(20), DIGESTS),
]


@pytest.mark.parametrize(("type_", "items"), ARROW, ids=[str(type_) for type_, _ in ARROW])
def test_arrow_arrays_sliced_chunked_and_encoded(type_, items):
    whole = pa.array(items, type_)
    columns = [whole, whole[3:-2], whole[:0], pa.array([None, *items, None], type_)[1:-1]]
    columns.append(pa.chunked_array([whole[:0], whole[9:], whole[:0], whole[:9]]))
    for index_type in INTEGERS:
        encoded = pa.DictionaryArray.from_arrays(pa.array([5, 0, 7, 7, 2], index_type), whole[2:])
        columns.append(encoded[1:])
    columns.append(pa.chunked_array([encoded, pa.DictionaryArray.from_arrays(encoded.indices, whole)]))
    for column in columns:
        assert_reads_as(Arrow(column), column.to_pylist())


@given(st.lists(st.text(), unique=True, min_size=1), st.data())
def test_keys_and_values_may_be_chunked_differently(items, data):
    def chunked(type_):
        cuts = [0, *sorted(data.draw(st.lists(st.integers(0, len(items))))), len(items)]
        return pa.chunked_array([pa.array(items, type_)[cuts[n] : cuts[n + 1]] for n in range(len(cuts) - 1)])

    assert bytes(keyless.Map(chunked(pa.string_view()), chunked(pa.string()))) == bytes(keyless.Map(items, items))


def test_arrow_tables_readers_and_parquet(folder):
    keys, values = words(100_000), list(range(-1, 99_999))
    rows = pa.table({"key": keys, "value": values})
    pq.write_table(rows, "rows.parquet", row_group_size=30_000)
    file = pq.ParquetFile("rows.parquet")
    expected = keyless.Map({"key": keys, "value": values}, key="key")
    for source in [
        rows,
        rows.to_batches()[0],
        rows.to_reader(7000),
        pq.read_table("rows.parquet", read_dictionary=["key"]),
        pa.RecordBatchReader.from_batches(file.schema_arrow, file.iter_batches()),
        pl.read_parquet("rows.parquet"),
        pd.read_parquet("rows.parquet"),
    ]:
        assert bytes(keyless.Map(source)) == bytes(expected)
    assert expected.get_many(rows.select(["key"]).to_reader(7000)).tolist() == values
    only_keys = pq.read_table("rows.parquet", columns=["key"])
    assert bytes(keyless.Filter(only_keys)) == bytes(keyless.Filter({"key": keys}, key="key"))
    assert bytes(keyless.Map(rows.to_struct_array().chunk(0)[5:9])) == bytes(keyless.Map(rows[5:9]))


def test_a_reader_that_fails_gives_no_table():
    def batches():
        yield pa.record_batch({"key": [1]})
        raise RuntimeError("the source broke")

    with pytest.raises(Exception, match="the source broke"):
        keyless.Filter(pa.RecordBatchReader.from_batches(pa.schema({"key": pa.int64()}), batches()))


@pytest.mark.parametrize(
    ("dtype", "items"),
    [
        *((dtype, TEXT) for dtype in ["object", "string[python]", "string[pyarrow]", "category"]),
        *((dtype, extremes("int64")) for dtype in ["int64", "Int64", "int64[pyarrow]", "category"]),
        ("object", BINARY),
        ("float64", FLOATS),
    ],
)
def test_pandas_series_and_indexes(dtype, items):
    series = pd.Series(items, dtype=dtype, index=range(len(items), 0, -1))
    for column in [series, series.iloc[::2], pd.Index(series), series.array]:
        assert_reads_as(column, column.tolist())


@pytest.mark.parametrize(
    ("dtype", "items"),
    [
        *((dtype, TEXT) for dtype in [pl.String, pl.Categorical, pl.Enum(TEXT)]),
        (pl.Binary, BINARY),
        (pl.Object, TEXT),
        (pl.UInt64, extremes("uint64")),
        (pl.Float32, FLOATS),
    ],
)
def test_polars_series(dtype, items):
    series = pl.Series(items, dtype=dtype)
    for column in [series, series[3:], pl.concat([series[9:], series[:9]], rechunk=False)]:
        assert_reads_as(column, column.to_list())


def test_the_index_of_a_data_frame_is_not_a_column():
    frame = pd.DataFrame({"key": ["a", "b", "c"], "value": [1, 2, 3]}).iloc[[0, 2, 1]]
    assert bytes(keyless.Map(frame)) == bytes(keyless.Map(frame.to_dict("list"), key="key"))
    assert keyless.Map(frame).get_many(frame[["key"]]).tolist() == [1, 3, 2]


def test_a_named_index_is_refused_unless_a_column_is_picked():
    frame = pd.DataFrame({"id": [1, 2], "age": [36, 41], "n": [9, 8]}).set_index("id")
    for call, data in [
        (keyless.Map, frame),
        (keyless.Map, frame[["age"]]),
        (keyless.Map, frame.set_index("n", append=True)),
        (keyless.Filter, frame[["age"]]),
        (keyless.Filter([1]).contains_many, frame[["age"]]),
    ]:
        with pytest.raises(TypeError, match="'id'.*reset_index"):
            call(data)
    assert keyless.Map(frame.reset_index()[["id", "age"]])[1] == keyless.Map(frame.index, frame["age"])[1] == 36
    assert keyless.Map(frame, key="id")[2] == (41, 8)


def test_long_arrays_that_are_converted_in_slices_keep_their_order():
    numbers = np.arange(300_000)
    for values in [pd.Series(numbers, dtype="category"), numbers.astype("longdouble")]:
        assert (keyless.Map(numbers, values).get_many(numbers) == numbers).all()


class WithLength:
    """As a progress bar that wraps an iterable and is told its total."""

    def __init__(self, items, length):
        self.items, self.length = items, length

    def __len__(self):
        return self.length

    def __iter__(self):
        return iter(self.items)


def test_a_length_does_not_promise_a_second_reading():
    keys = range(50_000)
    expected = bytes(keyless.Map(keys, keys))
    assert bytes(keyless.Map(WithLength(iter(keys), 50_000), WithLength(iter(keys), 50_000))) == expected
    assert bytes(keyless.Map(WithLength(keys, 50_000), keys, no_spill=True)) == expected
    with pytest.raises(ValueError, match="50000"):
        keyless.Filter(WithLength(iter(keys), 50_000), no_spill=True)


def test_no_other_package_is_imported_before_it_is_needed():
    shown = run_script("""
        import sys, keyless
        def show():
            print(sorted({"narwhals", "numpy", "pandas", "polars", "pyarrow"} & set(sys.modules)))
        table = keyless.loads(bytes(keyless.Map({"a": 1})))
        assert table["a"] == 1
        show()
        table.get_many(["a"])
        show()
    """)
    assert shown == "[]\n['numpy']\n"


@pytest.mark.parametrize("package", ["pandas", "polars"])
def test_series_need_no_pyarrow(package):
    shown = run_script(f"""
        import sys
        sys.modules["pyarrow"] = None
        import keyless
        from {package} import DataFrame, Series
        print(keyless.Map(DataFrame(dict(key=["a", "b"], value=[1, 2]))).get_many(Series(["b", "a"])))
        joined = keyless.Map({{"a": (1, "x")}}).join(DataFrame(dict(key=["b", "a"])), "key")
        print(list(joined.columns), joined["value1"][1], joined["value2"][1])
    """)
    assert shown == "[2 1]\n['key', 'value1', 'value2'] 1 x\n"
