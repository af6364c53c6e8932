import os
import time

import pytest

from seq2seq_hf.cli.data import cache
from seq2seq_hf.store.cache import cache_folder, cached


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("SEQ2SEQ_HF_CACHE", str(tmp_path))


def create_entry(key, age_days=0):
    entry = cached("splits", key, lambda directory: (directory / "data").write_bytes(bytes(1000)))
    os.utime(entry, (time.time() - age_days * 86400,) * 2)
    return entry


def test_failed_build_is_never_served():
    with pytest.raises(ZeroDivisionError):
        cached("splits", 1, lambda directory: (directory / "partial").touch() or 1 / 0)
    assert [path.name for path in create_entry(1).iterdir()] == ["data"]


def test_evicts_least_recently_used_entries_beyond_the_limit(monkeypatch):
    entries = [create_entry(key, age_days) for key, age_days in enumerate([3, 2, 1])]
    monkeypatch.setenv("SEQ2SEQ_HF_CACHE_GB", "0.0000025")
    create_entry(0)
    assert [entry.exists() for entry in entries] == [True, False, True]


def test_evicts_expired_entries_but_never_one_in_use(monkeypatch):
    expired, recent = create_entry(0, age_days=31), create_entry(1)
    assert not expired.exists()
    monkeypatch.setenv("SEQ2SEQ_HF_CACHE_GB", "0")
    assert create_entry(2).exists() and recent.exists()


def test_clear_deletes_only_entries(tmp_path, capsys):
    entry, other_directory = create_entry(0), tmp_path / "splits" / "notes"
    other_directory.mkdir()
    cache()
    assert entry.exists() and str(tmp_path) in capsys.readouterr().out
    cache(clear=True)
    assert list(entry.parent.iterdir()) == [other_directory]


def test_default_directory_is_under_hf_home(monkeypatch, tmp_path):
    monkeypatch.delenv("SEQ2SEQ_HF_CACHE")
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    assert cache_folder() == tmp_path / "seq2seq-hf"
