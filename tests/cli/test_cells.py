"""How a cell of each type is read and printed."""

import json
import math
import random
import struct
from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pytest

UUID = "123e4567-e89b-12d3-a456-426614174000"

# For each type: a cell as it is printed and its other spellings, and cells that are refused.
TYPES = {
    "bool": ({"true": ["TRUE", "1"], "false": ["False", "0"]}, ["2", "yes"]),
    "int8": ({"-128": [], "127": ["+0127"]}, ["128", "1.0"]),
    "uint32": ({"4294967295": [], "0": []}, ["4294967296", "-1"]),
    "decimal(5,2)": (
        {"-999.99": [], "0.00": ["-0", "0E-9"], "0.50": [".5", "0.5000", "5E-1"], "100.00": ["0100.", "1e2"]},
        ["1000", "0.001", ".", "1.2.3", "1,5", "1e"],
    ),
    "decimal(38,38)": ({"-0." + "9" * 38: [], "0." + "0" * 37 + "1": ["1E-38"]}, ["1"]),
    "decimal(38,0)": ({"9" * 38: [], "1" + "0" * 19: ["1e19"]}, ["1" + "0" * 38]),
    "date": (
        {"2024-02-29": ["2024-02-29 00:00:00"], "-5877641-06-23": [], "+5881580-07-11": [], "0000-01-01": []},
        ["2100-02-29", "2027-13-01", "2027-00-01", "04/01/2027", "2027-01-04 00:01", "+5881580-07-12"],
    ),
    "timestamp[ms]": (
        {"1969-12-31T23:59:59.250": ["1969-12-31 23:59:59,25"], "2027-01-04T00:00:00": ["2027-01-04"]},
        ["2027-01-04T10:00:00.0001", "2027-01-04T10:00Z", "2027-01-04T24:00", "2027-01-04T"],
    ),
    "timestamp[ns, UTC]": (
        {
            "2027-01-03T23:30:00Z": ["2027-01-04 01:00+01:30", "2027-01-03 18:30:00-05", "2027-01-03 23:30:00 UTC"],
            "1677-09-21T00:12:43.145224192Z": ["1677-09-21 00:12:43.145224192"],
        },
        ["1677-09-21T00:12:43.145224191Z", "2027-01-04T10:00:00.0000000001Z"],
    ),
    "timestamp[s, Europe/Oslo]": ({"2027-01-04T09:00:00Z": ["2027-01-04T10:00+0100"]}, ["2027-01-04T10:00"]),
    "uuid": (
        {UUID: [UUID.upper(), UUID.replace("-", "")]},
        [UUID[:-1], UUID.replace("a", "g"), UUID.replace("-", "_")],
    ),
}
VALUE_TYPES = {
    **TYPES,
    "duration[ms]": ({"-1500": []}, ["1.5"]),
    "float16": ({"0.1": ["0.0999755859375"], "65500": ["65504"], "6e-08": []}, ["65520", "2049", "1e-9", "0.12345"]),
    "float32": (
        {"0.1": ["0.100000001", "0.10000000149011612"], "7.038531e-26": [], "-inf": [], "nan": ["NaN"], "-0": []},
        ["16777217", "0.123456789012", "1e39"],
    ),
    "float32[2]": ({"[1,-2.5]": ["[1, -2.5]", "[ 1.  -2.5]"]}, ["[1]", "[1,2,3]", "[1,,2]", "1,2", "[1,2,]"]),
}


def build_values(keyless, value_type, cells):
    content = "".join(f"{number}\t{cell}\n" for number, cell in enumerate(cells))
    keyless.build("map", content, "--value-type", value_type, name="in.tsv")
    return keyless.get("--input", "in.tsv")


@pytest.mark.parametrize("name", VALUE_TYPES)
def test_a_value_comes_back_exactly_or_is_refused(keyless, name):
    spellings, refused = VALUE_TYPES[name]
    pairs = [(cell, printed) for printed, others in spellings.items() for cell in [printed, *others]]
    assert build_values(keyless, name, [cell for cell, _ in pairs]) == [printed for _, printed in pairs]
    assert keyless.info()["value_columns"][0]["type"] == name
    keyless.run("verify", "t.kl", "in.tsv")
    for line in keyless.get("--input", "in.tsv", "--json"):
        json.loads(line, parse_constant=pytest.fail)
    for cell in refused:
        options = ["--value", "v", "--value-type", name, "-o", "t.kl"]
        message = keyless.refusal("build", "map", "-", *options, pipe=f"k\tv\na\t\nb\t{cell}\n")
        assert f'input:3: value "{cell}" in column "v" ' in message


@pytest.mark.parametrize("name", TYPES)
def test_every_spelling_of_a_key_finds_it(keyless, name):
    spellings, refused = TYPES[name]
    keyless.build("map", "\n".join(spellings), "--key-type", name, "--row-numbers", "--no-header")
    pairs = [(cell, str(row)) for row, (first, others) in enumerate(spellings.items()) for cell in [first, *others]]
    assert keyless.get("--", *(cell for cell, _ in pairs)) == [row for _, row in pairs]
    assert keyless.get("--skip-invalid", "--format", "lines", pipe="\n".join(refused)) == [""] * len(refused)


def test_dates_and_times_agree_with_pythons_calendar(keyless):
    chance = random.Random(1)
    days = [date.fromordinal(day) for day in range(1, date.max.toordinal(), 173)]
    assert build_values(keyless, "date", days) == [str(day) for day in days]
    times = [datetime.min + timedelta(seconds=chance.randrange(10**5, 3 * 10**11)) for _ in range(5000)]
    cells = [f"{time - timedelta(hours=23, minutes=59)}-23:59" for time in times]
    assert build_values(keyless, "timestamp[s, UTC]", cells) == [time.isoformat() + "Z" for time in times]


def in_style_of_g(shortest):
    """Spells the digits as %.15g does, or as %.16g or %.17g if there are so many."""
    number = Decimal(shortest).normalize()
    if -4 <= number.adjusted() < max(15, len(number.as_tuple().digits)):
        return f"{number:f}"
    return f"{number.scaleb(-number.adjusted()):f}e{number.adjusted():+03}"


def test_doubles_are_read_exactly_and_printed_in_their_shortest_form(keyless):
    chance = random.Random(2)
    values = [*struct.unpack("20000d", chance.randbytes(8 * 20_000)), *(2.0**power for power in range(-1074, 1024))]
    cells = [repr(value) for value in values if math.isfinite(value)]
    cells += [f"{chance.randrange(10 ** chance.randint(1, 21))}e{chance.randint(-30, 20)}" for _ in range(20_000)]
    cells += [f"{chance.randint(-(10 ** chance.randint(1, 16)), 10**5)}e-{chance.randrange(6)}" for _ in range(5000)]
    cells += [str(2**53 + 1), str(2**53 + 3), "1e23", "0.0001", "0.00001"]
    assert build_values(keyless, "float", cells) == [in_style_of_g(repr(float(cell))) for cell in cells]


@pytest.mark.parametrize("name", ["float16", "float32"])
def test_narrow_floats_have_their_own_shortest_form(keyless, name):
    singles = np.append(np.random.default_rng(3).integers(2**32, size=10_000), np.arange(255) << 23).astype("uint32")
    values = (np.arange(2**15, dtype="uint16") if name == "float16" else singles).view(name)
    values = values[np.isfinite(values)]
    shortest = [in_style_of_g(np.format_float_scientific(value)) for value in values]
    assert build_values(keyless, name, [*values.tolist(), *shortest]) == shortest * 2
