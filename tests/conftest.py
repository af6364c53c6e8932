import os
import shutil
import tempfile

# The libraries read these on import. Nothing may reach the network or the user's own caches.
HOME = tempfile.mkdtemp(prefix="seq2seq-hf-tests-")
os.environ.pop("SEQ2SEQ_HF_CACHE", None)
os.environ.update(HF_HOME=HOME, HF_HUB_OFFLINE="1", GRADIO_ANALYTICS_ENABLED="False", OMP_NUM_THREADS="1")

import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402

from tests.toys import EXAMPLE, toy_poems  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


def pytest_unconfigure():
    shutil.rmtree(HOME, ignore_errors=True)


@pytest.fixture(scope="session")
def toy_folder(tmp_path_factory):
    """A small two-way model, trained on the example corpus."""
    from seq2seq_hf import train

    out = tmp_path_factory.mktemp("toy") / "model"
    settings = {"steps": 200, "evaluations": 2, "dev_size": 25, "both_directions": True, "model": {"hidden_size": 64}}
    return train(data=EXAMPLE, source="en", target="fr", out=out, learning_rate=0.008, **settings).folder


@pytest.fixture(scope="session")
def toy_poet_folder(tmp_path_factory):
    from seq2seq_hf import train

    out = tmp_path_factory.mktemp("toy") / "poet"
    settings = {"steps": 150, "evaluations": 2, "model": {"hidden_size": 48}, "learning_rate": 0.01}
    return train(data=toy_poems(1000), task="poem", out=out, **settings).folder


@pytest.fixture(scope="session")
def poet():
    from seq2seq_hf import Poet

    return Poet.from_pretrained("poems-zh")


@pytest.fixture(scope="session")
def shipped():
    from seq2seq_hf import Translator

    return Translator.from_pretrained("en-fr")


@pytest.fixture(scope="session")
def exact():
    from seq2seq_hf import Translator

    return Translator.from_pretrained("en-fr", fast=False)
