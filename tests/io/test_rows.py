import numpy as np
import pytest
from numpy.testing import assert_allclose

from devkit import InputError
from devkit.io.rows import Layout, Rows

LAYOUT = Layout((3, 4), 1, "3 or 4: id, class, x, y")


def read(*texts):
    contents = [text.encode() if isinstance(text, str) else text for text in texts]
    return Rows([f"file{n}" for n in range(len(texts))], contents, LAYOUT)


@pytest.mark.parametrize(
    "text",
    [
        "7 cat -0.5 20\n8 Dog 1e-05 3\n",
        "\ufeff7\tcat\t-.5\t20.\r\n\r\n8\tDog\t1E-5\t+3",
        'id,class,x,y\n"7","cat",-0.5,20,\n,,,\n8.0, Dog, 0.00001, 3\n',
        "# results of run 1\r  7;cat;-0.5;2e1\r8;Dog;1e-05;3  \r",
    ],
)
def test_every_spelling_gives_the_same_rows(text):
    rows = read(text)
    assert rows.values[:, [0, 2, 3]].tolist() == [[7, -0.5, 20], [8, 1e-05, 3]]
    words, places = rows.words()
    assert [words[place] for place in places] == ["cat", "dog"]


def test_numbers_are_pythons(rng):
    numbers = rng.normal(size=2000) * 10.0 ** rng.integers(-6, 7, 2000)
    rows = read("".join(f"0 a {number:.6f} {number!r}\n" for number in numbers.tolist()))
    assert rows.values[:, 2].tolist() == [float(f"{number:.6f}") for number in numbers]
    assert_allclose(rows.values[:, 3], numbers, rtol=3e-16)


def test_ids_too_large_for_a_float_stay_apart():
    ids = [2**53 + 1, 2**53, 2**64 - 1, 5]
    assert len(set(read("".join(f"{id_} a 0\n" for id_ in ids)).integers(0, "id"))) == 4


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 a", "2 columns, but a row has 3 or 4"),
        ("1 a 2 3 4", "5 columns"),
        ("1 a nan 3", "column 3 is 'nan'"),
        ("nan a nan nan", "column 1 is 'nan'"),
        ("1 a 1e999", "column 3 is '1e999'"),
        ("1 a 1.2.3", "column 3 is '1.2.3'"),
        ("1 a 2e", "column 3 is '2e'"),
        ("1 a -", "column 3 is '-'"),
        ("1 a 0,5", "write decimals with a point"),
        ("1;a;0,5", "write decimals with a point"),
        ("1,a,,5", "a field is empty"),
        ("Traceback", "1 columns"),
        ("1 a 2".encode("utf-16").decode("latin-1"), "not UTF-8"),
    ],
)
def test_a_bad_line_is_named_and_explained(line, message):
    with pytest.raises(InputError, match=f"file1, line 3: .*{message}"):
        read("1 a 2\n", f"1 a 2\r\n\r\n{line}\n1 a 2\n")


def test_damaged_text_is_read_as_python_would_or_refused(rng):
    alphabet = np.frombuffer(b"0123456789  \n.-e,x\0", np.uint8)
    for _ in range(300):
        text = np.frombuffer(b"12 a 3.5 -4e2\n" * 2, np.uint8).copy()
        text[rng.integers(len(text), size=2)] = rng.choice(alphabet, 2)
        try:
            rows = read(text.tobytes())
        except InputError:
            continue
        lines = [line.replace(b",", b" ").split() for line in text.tobytes().splitlines()]
        assert rows.values[:, 2].tolist() == pytest.approx(
            [float(line[2]) for line in lines if line]
        )
