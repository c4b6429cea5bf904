"""Random frames of every type, and the same data as each library holds it."""

import datetime
import decimal
import uuid
import zoneinfo

import numpy as np
import pandas as pd
import pyarrow as pa

EPOCH = datetime.datetime(1970, 1, 1)
OSLO = zoneinfo.ZoneInfo("Europe/Oslo")


def integers(name):
    limits = np.iinfo(name)
    return lambda random: random.choice([int(limits.min), int(limits.max), random.randint(limits.min, limits.max)])


def floats(random):
    return random.choice([-0.0, float("inf"), random.randint(-1000, 1000) / 8])


def text(random):
    return "".join(random.choices('ab\t,"é🔑', k=random.choice([1, 2, 12, 13, 40])))


def span(random, unit):
    return datetime.timedelta(**{unit: random.randint(-(10**9), 10**9)})


def decimals(digits, scale):
    return lambda random: decimal.Decimal(f"{random.randrange(1 - 10**digits, 10**digits)}e-{scale}")


# Each type by the name that `info` shows: Arrow's type, and what draws a value.
KEY_TYPES = {
    **{
        name: (pa.type_for_alias(name), integers(name))
        for name in ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
    },
    "bool": (pa.bool_(), lambda random: random.random() < 0.5),
    "text": (pa.string(), text),
    "bytes": (pa.binary(), lambda random: random.randbytes(random.choice([0, 3, 20]))),
    "date": (pa.date32(), lambda random: datetime.date.fromordinal(random.randint(650_000, 800_000))),
    "timestamp[ms]": (pa.timestamp("ms"), lambda random: EPOCH + span(random, "milliseconds")),
    "timestamp[us]": (pa.timestamp("us"), lambda random: EPOCH + span(random, "microseconds")),
    "timestamp[ns, UTC]": (
        pa.timestamp("ns", "UTC"),
        lambda random: (EPOCH + span(random, "seconds")).replace(tzinfo=datetime.UTC),
    ),
    "timestamp[us, Europe/Oslo]": (
        pa.timestamp("us", "Europe/Oslo"),
        lambda random: (EPOCH.replace(tzinfo=datetime.UTC) + span(random, "seconds")).astimezone(OSLO),
    ),
    "decimal(9,2)": (pa.decimal128(9, 2), decimals(9, 2)),
    "decimal(38,10)": (pa.decimal128(38, 10), decimals(38, 10)),
    "uuid": (pa.uuid(), lambda random: uuid.UUID(int=random.getrandbits(128))),
}
VALUE_TYPES = KEY_TYPES | {
    **{name: (pa.type_for_alias(name), floats) for name in ["float16", "float32", "float64"]},
    "duration[ms]": (pa.duration("ms"), lambda random: span(random, "milliseconds")),
    "duration[us]": (pa.duration("us"), lambda random: span(random, "microseconds")),
    "float32[3]": (pa.list_(pa.float32(), 3), lambda random: [floats(random) for _ in range(3)]),
    "float64[1]": (pa.list_(pa.float64(), 1), lambda random: [floats(random)]),
    "int64[2]": (pa.list_(pa.int64(), 2), lambda random: [integers("int64")(random) for _ in range(2)]),
}


def draw_rows(random, types, count, nulls):
    shares = [random.choice([0, nulls]) for _ in types]
    draws = [(VALUE_TYPES[name][1], share) for name, share in zip(types, shares, strict=True)]
    return [tuple(None if random.random() < share else draw(random) for draw, share in draws) for _ in range(count)]


def to_table(rows, types, prefix):
    columns = [pa.array([row[i] for row in rows], VALUE_TYPES[name][0]) for i, name in enumerate(types)]
    return pa.table(columns, [f"{prefix}{i}" for i in range(len(types))])


def draw_frame(random, key_types, value_types, count):
    """A table with distinct keys, and the keys as tuples."""
    keys = list(dict.fromkeys(draw_rows(random, key_types, count, 0)))
    table, values = (
        to_table(keys, key_types, "k"),
        to_table(draw_rows(random, value_types, len(keys), 0.3), value_types, "v"),
    )
    return pa.table(table.columns + values.columns, table.column_names + values.column_names), keys


def in_other_layouts(random, table):
    """The same data with offsets, in chunks, and as views, dictionaries or types of other widths."""
    others = {
        pa.string(): [pa.large_string(), pa.string_view()],
        pa.binary(): [pa.large_binary(), pa.binary_view()],
        pa.date32(): [pa.date64()],
        pa.decimal128(9, 2): [pa.decimal32(9, 2), pa.decimal64(9, 2)],
    }

    def change(column):
        array = column.combine_chunks()
        array = array.cast(random.choice(others[array.type])) if array.type in others else array
        if random.random() < 0.3:
            places = pa.array(range(len(array)), pa.int16(), mask=np.array(array.is_null()))
            return pa.DictionaryArray.from_arrays(places, array) if array.type != pa.uuid() else array
        array = pa.concat_arrays([array[:3], array])[min(3, len(array)) :]
        cut = random.randint(0, len(array))
        return pa.chunked_array([array[:cut], array[cut:]])

    return pa.table([change(column) for column in table.columns], table.column_names)


def to_numpy(column):
    """A masked array if NumPy has the type, and else Arrow's."""
    array, nulls = column.combine_chunks(), np.array(column.is_null())
    if pa.types.is_fixed_size_list(array.type):
        size, dtype = array.type.list_size, array.type.value_type.to_pandas_dtype()
        numbers = np.array([vector or [0] * size for vector in array.to_pylist()], dtype)
        return np.ma.array(numbers, mask=nulls[:, None].repeat(size, axis=1))
    if pa.types.is_temporal(array.type) and not getattr(array.type, "tz", None):
        return array.to_numpy(zero_copy_only=False)
    if pa.types.is_integer(array.type) or pa.types.is_floating(array.type) or array.type == pa.bool_():
        return np.ma.array(
            [0 if item is None else item for item in array.to_pylist()], array.type.to_pandas_dtype(), mask=nulls
        )
    return array


def to_pandas(table):
    """pandas's own arrays where they keep the type and the nulls, and else Arrow's."""
    masked = {pa.int8(): "Int8", pa.uint64(): "UInt64", pa.bool_(): "boolean", pa.float32(): "Float32"}

    def choose(type_):
        if pa.types.is_timestamp(type_) or pa.types.is_duration(type_) or type_ in (pa.string(), pa.binary()):
            return None
        return pd.api.types.pandas_dtype(masked[type_]) if type_ in masked else pd.ArrowDtype(type_)

    return table.to_pandas(types_mapper=choose)
