import itertools

import pytest

from devkit import InputError, Runner
from devkit.io.output import OutputFolder, open_atomic, write_atomic
from devkit.io.text import format_csv
from tests.downloads import files_below


def test_an_interrupted_write_leaves_the_old_file_alone(tmp_path):
    write_atomic(tmp_path / "a", b"old")

    def interrupt():
        with open_atomic(tmp_path / "a") as file:
            file.write(b"ne")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupt()
    assert files_below(tmp_path) == {"a": b"old"}


def test_only_the_same_job_and_plan_may_write_again(tmp_path):
    (tmp_path / "notes.txt").touch()
    write_atomic(OutputFolder.claim(tmp_path, "job", ["a"], plan="1").folder("a") / "x", b"")
    OutputFolder.claim(tmp_path, "job", ["a"], plan="1")
    with pytest.raises(InputError, match="a different job run"):
        OutputFolder.claim(tmp_path, "job", ["a"], plan="2")
    with pytest.raises(InputError, match="something other than task"):
        OutputFolder.claim(tmp_path, "task", ["a"])
    with pytest.raises(InputError, match=r"notes\.txt was made by something other"):
        OutputFolder.claim(tmp_path, "job", ["notes.txt"], plan="1")


def test_no_link_or_name_leads_a_write_elsewhere(tmp_path):
    (tmp_path / "data").mkdir()
    output = OutputFolder.claim(tmp_path / "out", "job", ["a"], protected=[tmp_path / "data"])
    (tmp_path / "out/a").symlink_to(tmp_path / "data")
    with pytest.raises(InputError, match="inside the dataset"):
        output.folder("a", "b")
    with pytest.raises(InputError, match="leads out"):
        output.folder("..", "other")
    assert not any((tmp_path / "data").iterdir())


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
