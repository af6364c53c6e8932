import os

import pytest

from seq2seq_hf.store.folder import MODEL_FILES
from tests.hub_mock import HubMock
from tests.toys import EXAMPLE, run_command


@pytest.mark.slow
def test_a_hub_model_is_fine_tuned_without_fetching_its_code(toy_folder, tmp_path):
    with HubMock() as hub:
        files = {name: (toy_folder / name).read_bytes() for name in MODEL_FILES}
        hub.repos["models", "someone/toy"] = files | {"modeling.py": b"raise SystemExit"}
        options = ["--source", "en", "--target", "fr", "--steps", 2, "--out", tmp_path / "tuned"]
        environment = os.environ | hub.environment | {"HF_HOME": str(tmp_path / "home")}
        done = run_command("train", "--from", "someone/toy", "--data", EXAMPLE, *options, env=environment)
    assert done.returncode == 0, done.stderr
    assert "from: someone/toy" in (tmp_path / "tuned" / "recipe.yaml").read_text()
    assert not any(path.endswith(".py") for _, path in hub.requests)
