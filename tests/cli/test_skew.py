"""Maps with few or skewed values."""

import pytest


@pytest.mark.parametrize("method", ["auto", "entropy", "cascade"])
@pytest.mark.parametrize("values", [("0", "7"), ("valid", "revoked")])
def test_a_skewed_map_is_exact(keyless, many_keys, method, values):
    answers = [values[number % 70 == 0] for number in range(len(many_keys))]
    rows = "".join(f"{key}\t{value}\n" for key, value in zip(many_keys, answers, strict=True))
    keyless.build("map", rows, "--method", method, "--fp-rate", 1)
    assert keyless.get("--input", "in.txt", "--key", 1) == answers
    info = keyless.info()
    assert info["method"] == ("entropy" if method == "auto" else method)
    assert method == "cascade" or info["bits_per_key"] < 0.5


def test_too_many_values_for_a_cascade_names_another_method(keyless):
    keyless.write("in.txt", "".join(f"{number}\t{number}\n" for number in range(17)))
    assert "use method entropy" in keyless.refusal("build", "map", "in.txt", "-o", "t.kl", "--method", "cascade")
