import pytest

from seq2seq_hf import train
from tests.toys import example_pairs


@pytest.fixture
def run(tmp_path):
    """Train a very small model for a few steps."""

    def run(name="out", **settings):
        defaults = {"data": example_pairs(200), "source": "en", "target": "fr", "steps": 20, "evaluations": 2}
        model = {} if settings.get("start_from") else {"hidden_size": 32, "encoder_layers": 1, "dropout": 0.1}
        return train(out=tmp_path / name, **defaults | settings | {"model": model | settings.get("model", {})})

    return run
