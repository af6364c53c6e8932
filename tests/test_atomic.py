import subprocess
import sys

import pytest

from seq2seq_hf.atomic import replace_atomically, update_directory

KILLED_WRITER = """
import os, pathlib, sys
from seq2seq_hf.atomic import replace_atomically
with replace_atomically(pathlib.Path(sys.argv[1])) as staging_path:
    staging_path.write_text("partial")
    os._exit(1)
"""


def test_replaced_file_keeps_its_mode(tmp_path):
    path = tmp_path / ("x" * 255)
    path.touch(mode=0o600)
    with replace_atomically(path) as staging_path:
        staging_path.write_text("new")
    assert (path.read_text(), path.stat().st_mode & 0o777, list(tmp_path.iterdir())) == ("new", 0o600, [path])


def test_error_leaves_the_old_content(tmp_path):
    path = tmp_path / "output.txt"
    path.write_text("old")
    with pytest.raises(KeyError), replace_atomically(path) as staging_path:
        staging_path.write_text("new")
        raise KeyError
    with pytest.raises(KeyError), update_directory(tmp_path) as staging_directory:
        (staging_directory / path.name).write_text("new")
        raise KeyError
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_next_writer_removes_the_files_of_a_killed_one(tmp_path):
    path = tmp_path / "output.txt"
    subprocess.run([sys.executable, "-c", KILLED_WRITER, path])
    assert list(tmp_path.iterdir()) and not path.exists()
    with replace_atomically(path) as staging_path:
        staging_path.write_text("complete")
    assert list(tmp_path.iterdir()) == [path]


def test_missing_parent_directory_is_not_created(tmp_path):
    with pytest.raises(FileNotFoundError), replace_atomically(tmp_path / "absent" / "output.txt"):
        pass
    assert list(tmp_path.iterdir()) == []


def test_last_entry_is_absent_if_another_cannot_be_moved(tmp_path):
    (tmp_path / "weights" / "obstacle").mkdir(parents=True)
    with pytest.raises(OSError), update_directory(tmp_path, last="config") as staging_directory:
        (staging_directory / "config").touch()
        (staging_directory / "weights").touch()
    assert not (tmp_path / "config").exists()
