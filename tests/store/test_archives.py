import shutil
import zipfile

import pytest

from seq2seq_hf.errors import UserError
from seq2seq_hf.store import folder
from seq2seq_hf.store.folder import MODEL_FILES, find_model
from tests.toys import ROOT

MODELS = ROOT / "tests/store/format-1"


@pytest.mark.parametrize("location", [(MODELS / "translator", "."), (MODELS, "translator")])
def test_zipped_model_is_found_with_only_its_data_files(tmp_path, location):
    archive_path = shutil.make_archive(tmp_path / "my model", "zip", *location)
    with zipfile.ZipFile(archive_path, "a") as archive:
        archive.writestr("code.py", "raise SystemExit")
    directory = find_model(archive_path)
    assert directory.name == "my model" and not list(directory.rglob("*.py"))
    assert all((directory / name).read_bytes() == (MODELS / "translator" / name).read_bytes() for name in MODEL_FILES)


def test_ambiguous_oversized_or_damaged_archive_is_refused(tmp_path, monkeypatch):
    with pytest.raises(UserError, match="holds 3 models"):
        find_model(shutil.make_archive(tmp_path / "all", "zip", MODELS))
    monkeypatch.setattr(folder, "MAX_ARCHIVE_BYTES", 1000)
    with pytest.raises(UserError, match="more than 1,000 bytes"):
        find_model(shutil.make_archive(tmp_path / "poet", "zip", MODELS, "poet"))
    (tmp_path / "damaged.zip").write_text("text")
    with pytest.raises(UserError, match="Cannot unpack"):
        find_model(tmp_path / "damaged.zip")
