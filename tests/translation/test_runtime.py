"""A Translator across processes, threads and changes of its model."""

import multiprocessing
import pickle
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from seq2seq_hf import Translator, UserError
from seq2seq_hf.store.folder import find_model
from seq2seq_hf.store.loading import load_model
from seq2seq_hf.translation.onnx_backend import OnnxBackend
from tests.toys import ROOT, example_pairs, run_python

SOURCES = [source for source, _ in example_pairs(12)]
FORMAT_1 = ROOT / "tests/store/format-1/translator"
needs_fork = pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")


def test_translating_imports_no_heavy_library():
    code = """
import sys
from seq2seq_hf import Translator
Translator.from_pretrained("en-fr").translate_detailed("It costs 1,188.50 euros. Is that too much?")
print(*{"torch", "transformers", "onnx", "pydantic", "huggingface_hub"} & set(sys.modules))
"""
    assert run_python(code).split() == []


def test_a_pickled_translator_gives_the_same_results(shipped):
    copy, sources = pickle.loads(pickle.dumps(shipped)), [*SOURCES, "It ends with </s> here."]
    assert copy.translate(sources) == shipped.translate(sources)
    assert copy._engines[0].tokenizer.encode("a</s>").ids == shipped._engines[0].tokenizer.encode("a</s>").ids


@needs_fork
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_pool_leaves_a_translator_with_a_torch_model_unchanged():
    translator = Translator(*load_model(FORMAT_1))
    expected = translator.translate(SOURCES)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.map_async(translator.translate, [SOURCES]).get(60) == [expected]
    assert translator.translate(SOURCES) == expected


@needs_fork
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_during_translation_on_two_threads_gives_the_same_results(monkeypatch):
    monkeypatch.setattr(OnnxBackend, "batch_token_count", 32)
    translator, stop = Translator.from_pretrained(FORMAT_1, threads=2), threading.Event()
    expected, context = translator.translate(SOURCES), multiprocessing.get_context("fork")
    results = context.Queue()

    def translate_until_stopped():
        while not stop.is_set():
            translator.translate(SOURCES)

    with ThreadPoolExecutor(1) as executor:
        executor.submit(translate_until_stopped)
        try:
            for _ in range(3):
                context.Process(target=lambda: results.put(translator.translate(SOURCES)), daemon=True).start()
                assert results.get(timeout=60) == expected
        finally:
            stop.set()


def test_threads_and_batches_change_no_result(monkeypatch):
    monkeypatch.setattr(OnnxBackend, "batch_token_count", 64)
    translator = Translator.from_pretrained("en-fr", threads=3)
    with ThreadPoolExecutor(4) as executor:
        assert list(executor.map(translator.translate, SOURCES)) == translator.translate(SOURCES)


@pytest.mark.parametrize("from_directory", [False, True])
def test_a_translator_follows_its_model_through_training(from_directory):
    translator = Translator.from_pretrained(FORMAT_1) if from_directory else Translator(*load_model(FORMAT_1))
    results, model = [translator.translate(SOURCES)], translator.model
    batch = translator.tokenizer(SOURCES, text_target=["Oui."] * len(SOURCES), padding=True, return_tensors="pt")
    model.train()(**batch).loss.backward()
    torch.optim.Adam(model.parameters(), lr=0.1).step()
    results.append(translator.translate(SOURCES))
    assert model.training
    model.lm_head.bias.data[translator.tokenizer.convert_tokens_to_ids("e")] += 50  # no version counter sees this
    results.append(translator.translate(SOURCES))
    assert results[0] != results[1] != results[2] == Translator(model, translator.tokenizer).translate(SOURCES)


def test_changed_weights_can_write_tokens_off_the_shortlists():
    translator = Translator.from_pretrained("en-fr")
    translator.model.lm_head.bias.data[translator.tokenizer.convert_tokens_to_ids("<0x7E>")] += 100
    assert "~" in translator.translate("Hello.", num_beams=1)


def test_the_model_is_the_one_that_was_loaded_even_if_its_directory_is_gone(tmp_path):
    translator = Translator.from_pretrained(shutil.copytree(find_model(FORMAT_1), tmp_path / "model"))
    shutil.rmtree(tmp_path / "model")
    assert Translator(translator.model, translator.tokenizer).translate(SOURCES) == translator.translate(SOURCES)


def test_a_model_in_bfloat16_translates():
    model, tokenizer, _ = load_model(FORMAT_1)
    actual = Translator(model.bfloat16(), tokenizer).translate(SOURCES)
    assert actual == Translator(model.float(), tokenizer).translate(SOURCES)


@pytest.mark.parametrize(("options", "message"), [({"threads": 0}, "threads is 0"), ({"device": "abacus"}, "Try cpu")])
def test_bad_settings_are_named(options, message):
    with pytest.raises(UserError, match=message):
        Translator.from_pretrained(FORMAT_1, **options)
