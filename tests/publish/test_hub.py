"""The real Hub client against a loopback mock, and loading where this package cannot be imported."""

import os
import re
import subprocess
import sys

import pytest
from huggingface_hub import ModelCard

from tests.hub_mock import HubMock, Reply
from tests.toys import run_command

pytestmark = pytest.mark.slow

WITHOUT_THE_PACKAGE = "import sys; sys.modules['seq2seq_hf'] = None\n"
SENTENCE = "My sister wants to swim today."


@pytest.fixture
def hub(tmp_path):
    with HubMock() as hub:
        hub.variables = os.environ | hub.environment | {"HF_HOME": str(tmp_path / "home")}
        yield hub


def python(hub, code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, env=hub.variables, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def command(hub, *arguments):
    done = run_command(*arguments, env=hub.variables)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def card_examples(hub, repo):
    return re.findall(
        r"```python\n(.*?)```", ModelCard(hub.repos["models", repo]["README.md"].decode()).text, re.DOTALL
    )


def test_a_pushed_translator_runs_its_cards_lines_and_survives_saving_again(hub, tmp_path):
    assert command(hub, "push", "en-fr", "mine") == f"{hub.url}/someone/mine"
    assert hub.created["models", "someone/mine"]["visibility"] == "private"
    plain, own = card_examples(hub, "someone/mine")
    again = """
model.save_pretrained(sys.argv[1]), tokenizer.save_pretrained(sys.argv[1])
translate = pipeline("translation", model=sys.argv[1], trust_remote_code=True)
print(translate(["Merci.", "Où est la gare ?"], tgt_lang="en", batch_size=2))
"""
    piped, french, english, reloaded = python(hub, WITHOUT_THE_PACKAGE + plain + again, tmp_path / "again")
    assert re.fullmatch(r"\[\{'translation_text': .*gare.*\}\]", piped) and "gare" in french and "station" in english
    assert re.fullmatch(r"\[\{'translation_text': 'Thank.*'\}, \{'translation_text': .*station.*\}\]", reloaded)
    hub.repos["models", "someone/mine"]["seq2seq.py"] = b"raise SystemExit(1)"  # the package runs its own code
    assert "gare" in python(hub, own)[0]


def test_a_pushed_poem_model_replaces_a_translator_and_runs_its_cards_lines(hub, toy_folder):
    command(hub, "push", toy_folder, "someone/poems", "--public")
    command(hub, "push", "poems-zh", "someone/poems", "--public")
    assert "encoder.py" not in hub.repos["models", "someone/poems"]
    assert hub.created["models", "someone/poems"]["visibility"] == "public"
    plain, own = card_examples(hub, "someone/poems")
    opened, titled = python(hub, WITHOUT_THE_PACKAGE + plain)
    assert re.search("'春風.+。'", opened) and re.search("'《秋夜》.+。'", titled)
    assert re.fullmatch("春.{6}，.{7}。", python(hub, own)[0])


def test_the_standard_push_to_hub_gives_a_working_repository(hub, toy_folder, tmp_path):
    pushing = """
import sys
from transformers import Seq2SeqTrainer, Seq2SeqTrainingArguments
from seq2seq_hf import RnnTrainer, Translator
translator = Translator.from_pretrained(sys.argv[1])
model, tokenizer = translator.model, translator.tokenizer
tokenizer.push_to_hub("someone/parts"), model.push_to_hub("someone/parts")
for name, part in (("saved-model", model), ("saved-tokenizer", tokenizer)):
    part.save_pretrained(f"{sys.argv[2]}/{name}", push_to_hub=True)
for name, trainer in (("stock", Seq2SeqTrainer), ("careful", RnnTrainer)):
    arguments = Seq2SeqTrainingArguments(f"{sys.argv[2]}/{name}", hub_model_id=f"someone/{name}")
    trainer(model, arguments, processing_class=tokenizer).push_to_hub()
print(translator.translate(sys.argv[3]))
"""
    loading = """
from transformers import pipeline
for name in ("parts", "stock", "careful"):
    print(pipeline("translation", model=f"someone/{name}", trust_remote_code=True)(sys.argv[1])[0]["translation_text"])
"""
    expected = python(hub, pushing, toy_folder, tmp_path, SENTENCE)[-1]
    assert python(hub, WITHOUT_THE_PACKAGE + loading, SENTENCE) == [expected] * 3
    names = ("parts", "careful", "saved-model", "saved-tokenizer")
    assert {hub.created["models", f"someone/{name}"]["visibility"] for name in names} == {"private"}
    assert "training_args.bin" not in hub.repos["models", "someone/careful"]


def test_deploying_again_replaces_the_models(hub, toy_folder):
    def models():
        return {name for name in hub.repos["spaces", "someone/demo"] if name.endswith("model.safetensors")}

    command(hub, "deploy", "someone/demo", "--model", toy_folder)
    assert models() == {"models/model/model.safetensors"}
    assert hub.created["spaces", "someone/demo"].items() >= {"sdk": "gradio", "visibility": "private"}.items()
    again = run_command("deploy", "someone/demo", "--model", "en-fr", "--public", env=hub.variables)
    assert again.stdout.strip() == f"{hub.url}/spaces/someone/demo"
    assert "was private before, and stays so" in again.stderr
    assert models() == {"seq2seq_hf/pretrained/en-fr/model.safetensors"}


def test_xet_refusal_is_not_blamed_on_the_network(hub, toy_folder):
    hub.large_file_mode = "lfs"
    hub.pages["/api/models/someone/model/xet-write-token/main"] = Reply(status=403)
    result = run_command("push", toy_folder, "someone/model", env=hub.variables | {"HF_HUB_DISABLE_XET": "0"})
    assert result.returncode == 1 and "HTTP 403" in result.stderr and "write access" in result.stderr
