"""Learning a translator's tokenizer and language profiles from its corpus."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer
from transformers import PreTrainedTokenizerFast

from seq2seq_hf.data import Splits
from seq2seq_hf.store.cache import cached, digest
from seq2seq_hf.text.profile import LONG_SENTENCE, PROFILES_KEY, LanguageProfile, LengthLimits
from seq2seq_hf.text.profile_learning import attach_profiles, get_profiles, learn_profiles, merge_profiles
from seq2seq_hf.text.tokenizer import extend_tokenizer, level_of, plain_backend, train_tokenizer
from seq2seq_hf.text.typography import normalize_apostrophes
from seq2seq_hf.training.plan import Plan
from seq2seq_hf.training.rows import sample_rows

SIDES = ("source", "target")
_CACHE_DEPENDENCIES = ("training/translation/vocabulary.py", "text/*.py")
# Sample sizes. Larger ones would only cost time and memory.
_PROFILE_PAIRS, _SUBWORD_PAIRS, _LENGTH_PAIRS = 300_000, 100_000, 10_000
_ENCODING_BATCH_SIZE = 10_000


def learn_tokenizer(splits: Splits, plan: Plan, base: PreTrainedTokenizerFast | None) -> PreTrainedTokenizerFast:
    """Return a new tokenizer of `plan.vocab_size` tokens, or `base` with that many more for a new language. Cached."""
    base, min_count = None if plan.new_vocabulary else base, plan.min_token_count

    def build(directory: Path) -> None:
        sample = sample_rows(splits.train, _PROFILE_PAIRS)
        sides = [sample[side] for side in SIDES]
        profiles = learn_profiles(plan.languages, sides)
        step = -(-len(sides[0]) // _SUBWORD_PAIRS) if plan.level == "subword" else 1
        texts = [_normalize_texts(side[::step], profile) for side, profile in zip(sides, profiles, strict=True)]
        base_profiles = get_profiles(base.init_kwargs) if base else {}
        if base is None:
            tokenizer = train_tokenizer(texts[0] + texts[1], plan.level, plan.vocab_size, plan.languages, min_count)
        else:
            new_texts = [
                text for index in (0, 1) if plan.languages[index] not in base_profiles for text in texts[index]
            ]
            tokenizer = base
            if new_texts:
                tokenizer = extend_tokenizer(base, new_texts, plan.vocab_size, plan.languages, min_count)
            tokenizer = extend_tokenizer(tokenizer, texts[0] + texts[1], 0, plan.languages)  # any new characters
        limits = measure_lengths(texts, plain_backend(tokenizer))
        merged_profiles = {
            code: merge_profiles(base_profiles.get(code), replace(profile, lengths=lengths))
            for code, profile, lengths in zip(plan.languages, profiles, limits, strict=True)
        }
        attach_profiles(tokenizer, merged_profiles)
        tokenizer.save_pretrained(directory)

    key = (splits.fingerprint, plan.level, plan.vocab_size, min_count, base and _hash_tokenizer(base))
    return PreTrainedTokenizerFast.from_pretrained(cached("tokenizers", key, build, _CACHE_DEPENDENCIES))


def encode_sides(
    rows: dict[str, list], tokenizer: PreTrainedTokenizerFast, languages: tuple[str, str]
) -> list[list[list[int]]]:
    """Return the token ids of the `source` and of the `target` column of `rows`, without augmentation."""
    backend, profiles = plain_backend(tokenizer), get_profiles(tokenizer.init_kwargs)
    sides = zip(SIDES, languages, strict=True)
    return [encode_texts(_normalize_texts(rows[side], profiles[code]), backend) for side, code in sides]


def encode_texts(texts: list[str], backend: Tokenizer) -> list[list[int]]:
    """Encode in batches, since an `Encoding` takes about ten times the memory of its ids."""
    batches = (texts[start : start + _ENCODING_BATCH_SIZE] for start in range(0, len(texts), _ENCODING_BATCH_SIZE))
    return [encoding.ids for batch in batches for encoding in backend.encode_batch_fast(batch)]


def measure_lengths(texts: list[list[str]], backend: Tokenizer) -> list[LengthLimits]:
    """Return the limits for translating from each of the two aligned sides of `texts`."""
    step = -(-len(texts[0]) // _LENGTH_PAIRS)
    lengths = [np.array([len(ids) for ids in encode_texts(side[::step], backend)]) for side in texts]
    limits = []
    for source_lengths, target_lengths in (lengths, lengths[::-1]):
        ratios = target_lengths / source_lengths
        min_ratio, max_ratio = np.quantile(ratios, [0.002, 0.9999]).tolist()
        # A model tends to truncate a long sentence. Too few of them tell nothing of their usual length.
        long_ratios = ratios[source_lengths >= LONG_SENTENCE]
        has_long_ratio = len(long_ratios) >= 200 and level_of(backend) == "subword"
        limits.append(
            LengthLimits(
                min_ratio=round(0.9 * min_ratio, 2),
                max_ratio=round(max(1.2 * max_ratio, 2), 2),
                long_ratio=round(float(np.quantile(long_ratios, 0.05)), 2) if has_long_ratio else 0,
                long_tokens=max(int(np.quantile(source_lengths, 0.95)), 28),
            )
        )
    return limits


def _normalize_texts(texts: list[str], profile: LanguageProfile) -> list[str]:
    return [normalize_apostrophes(text, profile.typography.apostrophe) for text in texts]


def _hash_tokenizer(tokenizer: PreTrainedTokenizerFast) -> str:
    return digest(json.loads(plain_backend(tokenizer).to_str())["model"], tokenizer.init_kwargs.get(PROFILES_KEY))
