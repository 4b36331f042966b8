import numpy as np
import pytest

from devkit import InputError
from devkit.io.lines import format_file, format_lines


def test_numbers_read_back_rounded(rng):
    values = rng.normal(size=2000) * 10.0 ** rng.integers(-6, 9, 2000)
    text = format_file("{4}\n", [values])
    assert np.array_equal(np.array(text.split(), float), np.rint(values * 1e4) / 1e4)


def test_a_worked_case_in_groups():
    columns = [[2**62 + 1, -3, 0], [0.05, -0.0004, -120.0], ["é", "b", "é"]]
    texts = format_lines(
        '{"a": {}},{3} {word}\n', columns, np.array([1, 1, 4]), np.array([0, 1, 4, 5])
    )
    assert [text.decode() for text in texts] == [
        "",
        '{"a": 4611686018427387905},0.05 é\n{"a": -3},0 b\n',
        '{"a": 0},-120 é\n',
        "",
    ]
    with pytest.raises(InputError, match="too large"):
        format_file("{6}\n", [[1e20]])
