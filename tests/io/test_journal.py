import errno
import functools
import os
import shutil

import pytest

from devkit import DevkitError, InputError
from devkit.io import journal
from devkit.io.journal import Outcome, Output, Step
from tests.downloads import files_below


def write(contents, files):
    for name, data in contents.items():
        files.write(name, data)
    return Outcome({"files": len(contents)}, facts=[1, "a"])


def step(contents, key="k", **more):
    return Step(key, functools.partial(write, contents), **{"options": contents} | more)


def visible(folder):
    return {name: data for name, data in files_below(folder).items() if name[0] != "."}


@pytest.fixture
def output(tmp_path):
    return Output.at(tmp_path / "out", "job")


def test_a_step_is_redone_only_when_something_changed(output, tmp_path):
    (source := tmp_path / "source").write_text("1")
    same = step({"a/b": b"x"}, inputs=[source])
    assert output.do(same) == Outcome({"files": 1}, facts=[1, "a"])
    assert output.do(same) == Outcome({"files": 1}, facts=[1, "a"], was_done=True)
    for change in (lambda: source.write_text("22"), (output.path / "a/b").unlink):
        change()
        assert [output.do(same).was_done for _ in range(2)] == [False, True]
    assert not output.do(step({"a/b": b"y"}, inputs=[source])).was_done
    assert visible(output.path) == {"a/b": b"y"}


@pytest.mark.parametrize("history", ["none", "edited", "replaced", "another job", "link"])
def test_a_file_that_is_not_ours_is_never_replaced(output, tmp_path, history):
    output.do(step({"other": b"", **({"a": b"ours"} if history in ("edited", "replaced") else {})}))
    mine = output.path / "a"
    if history == "another job":
        Output.at(output.path, "task").do(step({"a": b"mine"}))
    elif history == "link":
        (tmp_path / "mine").write_bytes(b"mine")
        mine.symlink_to(tmp_path / "mine")
    elif history == "replaced":
        (tmp_path / "mine").write_bytes(b"mine")
        os.utime(tmp_path / "mine", (1, 1))
        (tmp_path / "mine").replace(mine)
    else:
        mine.write_bytes(b"mine")
    with pytest.raises(InputError, match="was not made by job, or was changed since"):
        output.do(step({"other": b"new", "a": b"new"}))
    assert visible(output.path) == {"other": b"", "a": b"mine"}
    output.prune("", keep=())
    assert visible(output.path) == {"a": b"mine"}


def test_a_copy_of_the_folder_resumes_too(output, tmp_path):
    output.do(step({"a": b"x"}))
    shutil.copytree(output.path, tmp_path / "copy")
    assert Output.at(tmp_path / "copy", "job").do(step({"a": b"x"})).was_done


def test_a_crash_amid_the_renames_is_made_good(output, monkeypatch):
    output.do(step({"a": b"1", "b": b"1"}))
    replace = os.replace

    def crash(source, target):
        if str(target).endswith("/b"):
            raise KeyboardInterrupt
        replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(journal.os, "replace", crash)
        output.do(step({"a": b"2", "b": b"2"}))
    assert visible(output.path) == {"a": b"2", "b": b"1"}
    output.do(step({"a": b"2", "b": b"2"}))
    assert visible(output.path) == {"a": b"2", "b": b"2"}


def test_a_full_disk_leaves_the_old_files(output):
    def fill(files):
        with files.open("a") as file:
            file.write(b"ne")
            raise OSError(errno.ENOSPC, "No space left on device")

    output.do(step({"a": b"old"}))
    before = files_below(output.path)
    with pytest.raises(DevkitError, match=r"No space left on device\. Mend that and run again"):
        output.do(Step("k", fill))
    assert files_below(output.path) == before


def test_pruning_keeps_to_its_group(output):
    for key in ("x/1", "x/2", "y/1"):
        output.do(step({f"{key}/file": b""}, key))
    output.prune("x", keep={"x/1"})
    assert sorted(visible(output.path)) == ["x/1/file", "y/1/file"]
    assert not (output.path / "x/2").exists()


@pytest.mark.parametrize(
    ("name", "message"),
    [("data/a", "inside the dataset"), ("linked/a", "through a link"), ("../a", "outside")],
)
def test_no_link_or_name_leads_a_write_elsewhere(tmp_path, name, message):
    for folder in ("dataset", "out/real"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "out/data").symlink_to(tmp_path / "dataset")
    (tmp_path / "out/linked").symlink_to(tmp_path / "out/real")
    with pytest.raises(InputError, match=message):
        Output.at(tmp_path / "out", "job", [tmp_path / "dataset"]).do(step({name: b""}))
    assert files_below(tmp_path) == {}
