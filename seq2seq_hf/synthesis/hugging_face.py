"""A Hugging Face translation model as a teacher: T5, MADLAD-400, Marian, M2M100, NLLB or mBART-50.

It decodes in CTranslate2 int8 on a CPU if that package is installed, and with `generate()` otherwise.
"""

import importlib.util
import re
import tempfile
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer

from seq2seq_hf.errors import UserError
from seq2seq_hf.store.quiet import quiet_transformers
from seq2seq_hf.synthesis.filters import DropReason
from seq2seq_hf.synthesis.journal import SynthesisSettings
from seq2seq_hf.text.languages import base_language, script_of

_CTRANSLATE2_MODEL_TYPES = ("t5", "mt5", "marian", "m2m_100", "mbart")
_MAX_TOKENS = 500  # on either side; Marian has 512 positions
_BATCH_TOKENS = {"cpu": 4096, "cuda": 16_384}  # source tokens times beams
_SOURCE_PREFIX_TOKEN = re.compile(r">>(\w+)<<|<2(\w+)>")  # Marian, MADLAD-400
_LANGUAGE_TOKEN = re.compile(r"__([a-z]{2,3})__|([a-z]{2,3}_[A-Z][A-Za-z]+)")  # M2M100; NLLB and mBART-50

Decoder = Callable[[list[list[int]], int], list[list[int]]]
"""Maps source ids and a length limit to output ids, which include EOS unless the limit was reached."""


class Prompt(NamedTuple):
    """How a model is told the translation direction."""

    prefix: str = ""
    source_language: str | None = None  # for the tokenizer's `src_lang`
    target_token: str | None = None  # forced as the first output token


class HuggingFaceTeacher:
    def __init__(self, settings: SynthesisSettings, device: str | None) -> None:
        name = settings.teacher
        try:
            with quiet_transformers():
                config = AutoConfig.from_pretrained(name, trust_remote_code=False)
                if not config.is_encoder_decoder:
                    raise UserError(f"{name} is a {config.model_type} model, not a translator. Give another teacher.")
                self._tokenizer: Any = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
                self._prompt = select_prompt(config, self._tokenizer, settings)
                self._device = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
                is_convertible = self._device.type == "cpu" and config.model_type in _CTRANSLATE2_MODEL_TYPES
                has_ctranslate2 = importlib.util.find_spec("ctranslate2") is not None
                load = self._load_ctranslate2 if is_convertible and has_ctranslate2 else self._load_transformers
                self._decode = load(name, settings.num_beams)
        except UserError:
            raise
        except (OSError, ValueError, ImportError, RuntimeError, AssertionError) as error:
            raise UserError(
                f"Cannot load the teacher {name} on {device or 'the default device'}: {str(error).strip()}\n"
                "Marian and M2M100 tokenizers need `pip install 'seq2seq-hf[teachers]'`."
            ) from error
        if self._prompt.source_language:
            self._tokenizer.src_lang = self._prompt.source_language
        self._batch_tokens = _BATCH_TOKENS.get(self._device.type, _BATCH_TOKENS["cpu"]) // settings.num_beams

    def __call__(self, sentences: list[str]) -> list[str | DropReason]:
        tokenizer = self._tokenizer
        sources = tokenizer([self._prompt.prefix + sentence for sentence in sentences], verbose=False)["input_ids"]
        results: dict[int, str | DropReason] = {}
        for index, ids in enumerate(sources):
            if len(ids) > _MAX_TOKENS or tokenizer.unk_token_id in ids:
                results[index] = DropReason.TOO_LONG if len(ids) > _MAX_TOKENS else DropReason.UNKNOWN_TOKEN
        pending = sorted(set(range(len(sources))) - set(results), key=lambda index: (-len(sources[index]), index))
        while pending:
            longest = len(sources[pending[0]])
            row_count = max(self._batch_tokens // longest, 1)
            batch, pending = pending[:row_count], pending[row_count:]
            outputs = self._decode([sources[index] for index in batch], min(3 * longest + 10, _MAX_TOKENS))
            results.update(zip(batch, map(self._detokenize, outputs), strict=True))
        return [results[index] for index in range(len(sources))]

    def _detokenize(self, ids: list[int]) -> str | DropReason:
        tokenizer = self._tokenizer
        ids = ids[1:] if self._prompt.target_token else ids
        if tokenizer.eos_token_id not in ids:
            return DropReason.TRUNCATED
        ids = ids[: ids.index(tokenizer.eos_token_id)]
        if tokenizer.unk_token_id in ids:
            return DropReason.UNKNOWN_TOKEN
        return tokenizer.decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False)

    def _load_transformers(self, name: str, num_beams: int) -> Decoder:
        # T5 overflows in fp16, so a GPU without bf16 uses fp32.
        has_bf16 = self._device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        dtype = torch.bfloat16 if has_bf16 else torch.float32
        model = AutoModelForSeq2SeqLM.from_pretrained(name, dtype=dtype, trust_remote_code=False).to(self._device)
        model.generation_config.forced_eos_token_id = None  # it would hide truncation
        if token := self._prompt.target_token:
            model.generation_config.forced_bos_token_id = self._tokenizer.convert_tokens_to_ids(token)

        def decode(sources: list[list[int]], max_length: int) -> list[list[int]]:
            with quiet_transformers():
                inputs = self._tokenizer.pad({"input_ids": sources}, return_tensors="pt").to(self._device)
                outputs = model.generate(**inputs, num_beams=num_beams, do_sample=False, max_length=max_length + 1)
            return outputs[:, 1:].tolist()  # without the decoder start token

        return decode

    def _load_ctranslate2(self, name: str, num_beams: int) -> Decoder:
        import ctranslate2

        with tempfile.TemporaryDirectory() as directory:
            ctranslate2.converters.TransformersConverter(name).convert(directory, quantization="int8", force=True)
            translator = ctranslate2.Translator(directory, compute_type="int8", intra_threads=torch.get_num_threads())
        tokenizer, target_token = self._tokenizer, self._prompt.target_token

        def decode(sources: list[list[int]], max_length: int) -> list[list[int]]:
            results = translator.translate_batch(
                [tokenizer.convert_ids_to_tokens(ids) for ids in sources],
                target_prefix=[[target_token]] * len(sources) if target_token else None,
                beam_size=num_beams,
                max_decoding_length=max_length,
                return_end_token=True,
            )
            return [tokenizer.convert_tokens_to_ids(result.hypotheses[0]) for result in results]

        return decode


def select_prompt(config: Any, tokenizer: Any, settings: SynthesisSettings) -> Prompt:
    """Infer the model's convention from its config and vocabulary. Raise if it lacks the requested direction."""
    if settings.prefix is not None:
        return Prompt(settings.prefix)
    name, source, target = settings.teacher, base_language(settings.source), base_language(settings.target)
    vocabulary = tokenizer.get_vocab()
    if config.model_type in ("m2m_100", "mbart", "nllb-moe"):
        source_code, _ = _find_language_token(vocabulary, _LANGUAGE_TOKEN, settings.source, name)
        return Prompt("", source_code, _find_language_token(vocabulary, _LANGUAGE_TOKEN, settings.target, name)[1])
    if any(map(_SOURCE_PREFIX_TOKEN.fullmatch, vocabulary)):
        _check_language(name, "source", getattr(tokenizer, "source_lang", None), source)
        return Prompt(_find_language_token(vocabulary, _SOURCE_PREFIX_TOKEN, settings.target, name)[1] + " ")
    if config.model_type == "marian":
        _check_language(name, "source", getattr(tokenizer, "source_lang", None), source)
        _check_language(name, "target", getattr(tokenizer, "target_lang", None), target)
        return Prompt()
    prefixes = {
        task.removeprefix("translation_"): parameters.get("prefix", "")
        for task, parameters in (getattr(config, "task_specific_params", None) or {}).items()
        if task.startswith("translation_")
    }
    if (direction := f"{source}_to_{target}") in prefixes:
        return Prompt(prefixes[direction])
    raise UserError(
        f"The config of {name} declares no translation from {source} to {target} "
        f"(declared: {', '.join(prefixes).replace('_', ' ') or 'none'}). Give another teacher, or set prefix to the "
        "text that this one expects before each sentence, which may be empty."
    )


def _find_language_token(vocabulary: dict[str, int], pattern: re.Pattern, language: str, name: str) -> tuple[str, str]:
    """Return the model's code and token for `language`, preferring an exact match, then the usual script."""
    matches = filter(None, map(pattern.fullmatch, vocabulary))
    tokens = {match[1] or match[2]: match[0] for match in matches}
    codes = [code for code in sorted(tokens) if base_language(code) == base_language(language)]
    if not codes:
        raise UserError(f"{name} has no token for the language {language!r}. Give another teacher.")
    subtags = set(re.split("[-_]", language))
    code = max(codes, key=lambda code: (code.split("_")[-1] in subtags, code.endswith(f"_{script_of(language)}")))
    return code, tokens[code]


def _check_language(name: str, side: str, declared: str | None, requested: str) -> None:
    """Reject a Marian model of another language. Codes of language groups, such as ROMANCE or mul, pass."""
    if declared and len(code := base_language(declared)) == 2 and code != requested:
        raise UserError(f"The {side} language of {name} is {declared}, not {requested}. Give another teacher.")
