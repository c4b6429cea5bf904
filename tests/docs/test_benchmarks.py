"""The tables of docs/benchmarks.md are those that bench/results.json gives."""

import sys

import pytest

from .pages import ROOT, read

sys.path.append(str(ROOT / "bench"))

import rows  # noqa: E402
from driver.measurement import Measurement, Rule, load, merge  # noqa: E402
from driver.report import fill_page  # noqa: E402

PUBLISHED = load(ROOT / "bench/results.json")


def test_the_page_shows_the_published_measurements():
    page = read("docs/benchmarks.md")
    assert page == fill_page(page, PUBLISHED), "run bench/run --publish"


def test_every_published_measurement_has_a_row_that_repeats_it():
    assert {each.row for each in PUBLISHED} - set(rows.load()) == set()


def test_a_new_measurement_replaces_only_its_own_case_and_size():
    small, large, again = (Measurement("a", "ns", ours, row="r", n=n) for ours, n in [(1, 10), (2, 100), (3, 10)])
    assert merge([small, large], [again]) == [again, large]


@pytest.mark.parametrize(
    ("rule", "bound", "cells"),
    [
        (Rule.SPEEDUP, 0.9, "ratio ≥ 0.9 | **loss**, **missed**"),
        (Rule.TIMES, 1.25, "ratio ≥ 0.8 | **loss**, met"),
        (Rule.PLUS, 1, "keyless ≤ peer + 1 | **loss**, **missed**"),
        (Rule.LIMIT, 12, "keyless ≤ 12 | **loss**, met"),
    ],
)
def test_a_loss_has_a_ratio_below_one_under_every_rule(rule, bound, cells):
    slower = Measurement("case", "ns", 12, "peer", 10, rule, bound, row="r", n=1)
    assert f"| 12 | peer | 10 | 0.83 | {cells} |" in fill_page("<!-- rows r -->\n<!-- end -->", [slower])
