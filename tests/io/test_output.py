import itertools

import pytest

from devkit import InputError, Runner
from devkit.io.output import replaceable, staged, write_atomic
from devkit.io.text import format_csv
from tests.downloads import files_below


def test_an_interrupted_write_leaves_the_old_file_alone(tmp_path):
    write_atomic(tmp_path / "a", b"old")

    def interrupt():
        with staged(tmp_path / "a") as partial:
            partial.write_bytes(b"ne")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupt()
    assert files_below(tmp_path) == {"a": b"old"}


def test_no_file_takes_the_place_of_a_folder(tmp_path):
    for folder in tmp_path, tmp_path.anchor:
        with pytest.raises(InputError, match="exists and is not ours"):
            replaceable(folder, "ours", lambda _: True)


def test_the_runner_keeps_order_and_draws_chunks_as_needed():
    drawn = itertools.count()
    results = Runner(2).map(sum, ([n, 1] for n in drawn), title="", total=0)
    assert list(itertools.islice(results, 5)) == [1, 2, 3, 4, 5]
    results.close()
    assert next(drawn) < 32


def test_the_runner_stops_at_an_error():
    started = []

    def task(chunk):
        started.append(chunk)
        raise InputError("bad")

    with pytest.raises(InputError, match="bad"):
        list(Runner(2).map(task, [[n] for n in range(100)], title="", total=100))
    assert len(started) < 32


def test_names_stay_text_in_a_spreadsheet():
    assert format_csv([["=1+1", "a,b", -3]]) == b'\'=1+1,"a,b",-3\n'
