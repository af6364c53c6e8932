import ast
import json
import sys

import pytest
from transformers import pipeline

from seq2seq_hf import Translator, export
from seq2seq_hf.store.bundling import collect_modules
from seq2seq_hf.store.loading import load_model
from seq2seq_hf.store.saving import save_model
from tests.toys import ROOT, run_python

TEXTS = [
    "Zoë paid 1,188.50 euros at https://example.org/red-house. Is that too much?\n\nTHE STREET IS BIG.",
    "I want to go\nto the station with the **blue** bag of {name}.",
    "",
]
# transformers needs none of these.
BLOCKED_MODULES = ["seq2seq_hf", "onnxruntime", "pydantic", "babel", "opencc", "pyromark", "sentencex", "lxml"]


def test_an_exported_pipeline_equals_the_exact_translator_and_survives_saving_again(exact, tmp_path):
    code = f"""
import json, sys
sys.modules.update(dict.fromkeys({BLOCKED_MODULES}))
from transformers import pipeline
first = pipeline("translation", model=sys.argv[1], trust_remote_code=True)
first.model.save_pretrained(sys.argv[2]), first.tokenizer.save_pretrained(sys.argv[2])
second = pipeline("translation", model=sys.argv[2], trust_remote_code=True, tgt_lang="en")
assert "decoder_start_token_id" in second.tokenizer("Oui.", tgt_lang="en")
print(json.dumps([*first(json.loads(sys.argv[3])), *second("Il est 17 h 30. Merci !", num_beams=1)]))
"""
    results = json.loads(run_python(code, export("en-fr", tmp_path / "first"), tmp_path / "second", json.dumps(TEXTS)))
    expected = [*exact.translate(TEXTS), exact.translate("Il est 17 h 30. Merci !", to="en", num_beams=1)]
    assert results == [{"translation_text": text} for text in expected]


def test_the_bundled_modules_need_only_python_3_12_and_what_transformers_brings():
    allowed = {"numpy", "regex", "tokenizers", "torch", "transformers", *sys.stdlib_module_names}
    for name, source in collect_modules().items():
        for node in ast.parse(source, feature_version=(3, 12)).body:
            if isinstance(node, ast.Import) or (isinstance(node, ast.ImportFrom) and not node.level):
                assert getattr(node, "module", node.names[0].name).partition(".")[0] in allowed, name


def test_the_pipeline_works_on_a_runs_directory(tmp_path):
    save_model(load_model(ROOT / "tests/store/format-1/translator"), tmp_path)
    translate = pipeline("translation", model=str(tmp_path), trust_remote_code=True)
    expected = Translator.from_pretrained(tmp_path, fast=False).translate(TEXTS)
    assert [result["translation_text"] for result in translate(TEXTS, batch_size=2, max_length=400)] == expected
    assert len(translate("I want a book.", max_new_tokens=1)[0]["translation_text"].split()) == 1
    with pytest.raises(ValueError, match="only en to fr and fr to en"):
        translate("Hello.", tgt_lang="de")
