import importlib.util
from types import SimpleNamespace

import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import AutoModelForSeq2SeqLM, PreTrainedTokenizerFast, T5Config

from seq2seq_hf import UserError, synthesize
from seq2seq_hf.synthesis.hugging_face import Prompt, select_prompt
from seq2seq_hf.synthesis.journal import SynthesisSettings

T5_TASKS = {"summarization": {"prefix": "summarize: "}, "translation_en_to_fr": {"prefix": "french "}}
TEACHER_PAIRS = {"the cat": "le chat", "the dog": "le chien", "the": "<unk>", "dog": "le chat " * 15}


def select_test_prompt(model_type, tokens, source, target, prefix=None, **tokenizer_attributes):
    config = SimpleNamespace(model_type=model_type, task_specific_params=T5_TASKS)
    tokenizer = SimpleNamespace(get_vocab=lambda: dict.fromkeys(tokens.split(), 0), **tokenizer_attributes)
    settings = SynthesisSettings(teacher="teacher", source=source, target=target, num_beams=1, prefix=prefix)
    return select_prompt(config, tokenizer, settings)


@pytest.mark.parametrize(
    ("model_type", "tokens", "target", "expected_prompt"),
    [
        ("t5", "a", "fr-CA", Prompt("french ")),
        ("t5", "<2de> <2fr>", "fr", Prompt("<2fr> ")),
        ("marian", "a", "fr", Prompt()),
        ("marian", ">>cmn<< >>cmn_Hans<< >>cmn_Hant<< >>yue<<", "zh", Prompt(">>cmn_Hans<< ")),
        ("m2m_100", "__en__ __fr__", "fr", Prompt("", "en", "__fr__")),
        ("m2m_100", "eng_Latn zho_Hans zho_Hant", "zh-Hant", Prompt("", "eng_Latn", "zho_Hant")),
        ("mbart", "en_XX de_DE", "de", Prompt("", "en_XX", "de_DE")),
    ],
)
def test_selects_the_prompt_of_each_family(model_type, tokens, target, expected_prompt):
    assert select_test_prompt(model_type, tokens, "en", target) == expected_prompt


def test_rejects_a_missing_direction_unless_a_prefix_is_given():
    with pytest.raises(UserError, match=r"from fr to en \(declared: en to fr\)"):
        select_test_prompt("t5", "a", "fr", "en")
    with pytest.raises(UserError, match="source language of teacher is eng, not fr"):
        select_test_prompt("marian", "a", "fr", "en", source_lang="eng", target_lang="fra")
    with pytest.raises(UserError, match="no token for the language 'ko'"):
        select_test_prompt("m2m_100", "__en__ __fr__", "en", "ko")
    assert select_test_prompt("t5", "a", "fr", "en", prefix="") == Prompt("")


@pytest.fixture(scope="module")
def t5_directory(tmp_path_factory):
    """A tiny T5 that has memorized TEACHER_PAIRS."""
    tokens = ["<pad>", "</s>", "<unk>", "french", "the", "cat", "dog", "le", "chat", "chien"]
    backend = Tokenizer(models.WordLevel({token: index for index, token in enumerate(tokens)}, "<unk>"))
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    backend.post_processor = processors.TemplateProcessing(single="$A </s>", special_tokens=[("</s>", 1)])
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token="<pad>", eos_token="</s>", unk_token="<unk>"
    )
    torch.manual_seed(0)
    shape = {"d_model": 32, "d_kv": 16, "d_ff": 32, "num_layers": 1, "num_heads": 2, "dropout_rate": 0.0}
    config = T5Config(vocab_size=len(tokens), decoder_start_token_id=0, task_specific_params=T5_TASKS, **shape)
    model = AutoModelForSeq2SeqLM.from_config(config)
    sources = [f"french {source}" for source in TEACHER_PAIRS]
    batch = tokenizer(sources, text_target=list(TEACHER_PAIRS.values()), padding=True, return_tensors="pt")
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(100):
        optimizer.zero_grad()
        model(batch["input_ids"], batch["attention_mask"], labels=batch["labels"]).loss.backward()
        optimizer.step()
    directory = tmp_path_factory.mktemp("t5")
    model.save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return directory


@pytest.mark.parametrize("backend", ["transformers", "ctranslate2"])
def test_translates_and_drops_unknown_tokens_and_truncated_output(t5_directory, backend, tmp_path, monkeypatch):
    if backend == "transformers":
        monkeypatch.setattr("seq2seq_hf.synthesis.hugging_face._CTRANSLATE2_MODEL_TYPES", ())
    elif not importlib.util.find_spec("ctranslate2"):
        pytest.skip("ctranslate2 is not installed")
    (tmp_path / "input.txt").write_text("\n".join([*TEACHER_PAIRS, "the bird"]))
    result = synthesize(t5_directory, tmp_path / "input.txt", "en", "fr", tmp_path / "pairs.tsv", device="cpu")
    assert result.output.read_text() == "the cat\tle chat\nthe dog\tle chien\n"
    assert result.dropped == {"unknown token": 2, "truncated": 1}
