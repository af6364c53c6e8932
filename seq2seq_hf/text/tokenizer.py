"""Fast tokenizers, trained on a corpus and saved with its model."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

from seq2seq_hf.errors import UserError
from seq2seq_hf.text.spans import MARKERS, NUMBER_FLAG

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerFast

Level = Literal["subword", "character", "word"]

UNKNOWN, PAD, END, START = "<unk>", "<pad>", "</s>", "<s>"
MIN_TEXT_COUNT = 7
"""Distinct sentences, so at least four pairs. A rarer word is hardly learned, and saving it could leak private text."""
_BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
_RESERVED = NUMBER_FLAG + MARKERS
_LETTERS = r"[\p{L}\p{M}]+(?:['’](?=\p{L}))?"  # with an elision's apostrophe: l'eau is l' + eau
_PIECES = {
    # Digits stay single, which makes numbers easy to copy.
    "subword": rf"[{_RESERVED}]| ?{_LETTERS}| ?[^\s{_RESERVED}]|\s",
    "character": r"[\s\S]",
    "word": rf"[{_RESERVED}]| ?\p{{Han}}| ?{_LETTERS}| ?\p{{N}}+| ?[^\s{_RESERVED}]|\s",
}


def language_token(language: str) -> str:
    """The decoder's first token when it is to write `language`."""
    return f"<2{language}>"


def train_tokenizer(
    texts: Iterable[str],
    level: Level = "subword",
    vocab_size: int = 4000,
    languages: Sequence[str] = (),
    min_text_count: int = MIN_TEXT_COUNT,
) -> PreTrainedTokenizerFast:
    """Learn a vocabulary of at most `vocab_size` tokens, besides the special and the byte tokens.

    Subwords and characters fall back to bytes, so any text survives a round trip. Words fall back to `<unk>`.
    Each subword or word occurs in at least `min_text_count` distinct `texts`.
    """
    texts = list(dict.fromkeys(texts))
    specials = [UNKNOWN, PAD, END, START, *map(language_token, languages)]
    backend = Tokenizer(models.WordLevel() if level == "word" else models.BPE())
    backend.pre_tokenizer = pre_tokenizers.Split(Regex(_PIECES[level]), "isolated")
    decoding = [decoders.ByteFallback(), decoders.Fuse()]
    if level != "character":  # a word is then the same token at the start of a sentence as inside it
        backend.normalizer = normalizers.Prepend(" ")
        decoding.append(decoders.Strip(" ", 1, 0))
    backend.decoder = decoders.Sequence(decoding)
    if level == "word":
        words = _select_words(backend, texts, min_text_count)[:vocab_size]
        backend.model = models.WordLevel(_numbered([*specials, *_RESERVED, " ", *words]), UNKNOWN)
    else:
        # A large script must leave room for merges; its rarest characters become bytes.
        alphabet = vocab_size if level == "character" else max(vocab_size * 2 // 3, min(vocab_size, 100))
        backend.train_from_iterator(texts, _bpe_trainer(vocab_size, min_text_count, limit_alphabet=alphabet))
        tokens, merges = _learned(backend)
        merges = _select_merges(merges, texts, min_text_count)
        tokens = [*(token for token in tokens if len(token) == 1), *map("".join, merges)]
        backend.model = _bpe([*specials, *_RESERVED, *_BYTES, " ", *tokens], merges)
    return _ending_sentences(backend, specials)


def extend_tokenizer(
    tokenizer: PreTrainedTokenizerFast,
    texts: Sequence[str],
    merges: int,
    languages: Sequence[str],
    min_text_count: int = MIN_TEXT_COUNT,
) -> PreTrainedTokenizerFast:
    """Add the characters of `texts` and up to `merges` subwords (or words). Every existing token keeps its id."""
    backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    old, old_merges = _learned(backend)
    specials = list(dict.fromkeys([*tokenizer.all_special_tokens, *map(language_token, languages)]))
    texts = list(dict.fromkeys(texts))
    if isinstance(backend.model, models.WordLevel):
        known = set(old)
        words = [word for word in _select_words(backend, texts, min_text_count) if word not in known] if merges else []
        backend.model = models.WordLevel(_numbered([*old, *specials, *words[:merges]]), UNKNOWN)
        return _ending_sentences(backend, specials)
    pieces = Counter(piece for text in texts for piece in _split_pieces(backend, text))
    tokens = [*old, *specials, *sorted(set("".join(pieces)))]
    added = _further_merges(_bpe(tokens, old_merges), pieces, merges, min_text_count)
    added = _select_merges(added, texts, min_text_count)
    backend.model = _bpe([*tokens, *map("".join, added)], old_merges + added)
    return _ending_sentences(backend, specials)


def _split_pieces(backend: Tokenizer, text: str) -> list[str]:
    text = backend.normalizer.normalize_str(text) if backend.normalizer else text
    return [piece for piece, _ in backend.pre_tokenizer.pre_tokenize_str(text)]


def _select_words(backend: Tokenizer, texts: list[str], min_text_count: int) -> list[str]:
    """Return the single characters, and the words of at least `min_text_count` texts, most widespread first."""
    counts = Counter(word for text in texts for word in dict.fromkeys(_split_pieces(backend, text)))
    words = [word for word, count in counts.most_common() if count >= min_text_count or len(word.strip()) <= 1]
    if 2 * sum(map(counts.__getitem__, words)) < counts.total():
        raise UserError(
            f"Most words occur in fewer than {min_text_count} sentences, and would be unknown. Use subwords, "
            "or set min_token_count to 1, which lists every word of the corpus in the saved tokenizer."
        )
    return words


def _select_merges(merges: list[tuple[str, str]], texts: list[str], min_text_count: int) -> list[tuple[str, str]]:
    """Return the merges whose subword occurs in at least `min_text_count` texts. BPE also counts repeats within one."""
    corpus = "".join(f" {text}\0" for text in texts).encode()  # bytes are the fastest to search
    word_counts = Counter(word for text in texts for word in set(text.split(" ")))
    common_words = "".join(f" {word}" for word, count in word_counts.items() if count >= min_text_count)

    def is_widespread(subword: str) -> bool:
        position = 0
        for _ in range(min_text_count):
            if (position := corpus.find(subword.encode(), position)) < 0:
                return False
            position = corpus.index(0, position) + 1
        return True

    subwords: set[str] = set()
    for left, right in reversed(merges):  # the parts of a widespread subword need no search
        if left + right in subwords or left + right in common_words or is_widespread(left + right):
            subwords |= {left, right, left + right}
    return [(left, right) for left, right in merges if left + right in subwords]


def _further_merges(model: models.BPE, pieces: Counter[str], count: int, min_frequency: int) -> list[tuple[str, str]]:
    """Carry on BPE training where `model` stopped, by letting one character stand for each of its tokens."""
    tokens: dict[str, str] = {}
    spelled = []
    for piece, times in pieces.items():
        parts = [(chr(0x20000 + token.id), token.value) for token in model.tokenize(piece)]
        tokens.update(parts)
        spelled += ["".join(character for character, _ in parts)] * times
    learner = Tokenizer(models.BPE())
    learner.train_from_iterator(spelled, _bpe_trainer(len(tokens) + count, min_frequency))
    table = str.maketrans(tokens)
    return [(left.translate(table), right.translate(table)) for left, right in _learned(learner)[1]]


def _bpe_trainer(vocab_size: int, min_frequency: int, **options: Any) -> trainers.BpeTrainer:
    return trainers.BpeTrainer(
        vocab_size=vocab_size, min_frequency=max(min_frequency, 2), show_progress=False, **options
    )


def _bpe(tokens: list[str], merges: list[tuple[str, str]]) -> models.BPE:
    return models.BPE(_numbered(tokens), merges, byte_fallback=True)


def _learned(backend: Tokenizer) -> tuple[list[str], list[tuple[str, str]]]:
    """The tokens in the order of their ids, and the merges."""
    model = json.loads(backend.to_str())["model"]
    return sorted(model["vocab"], key=model["vocab"].get), [(left, right) for left, right in model.get("merges", [])]


def _numbered(tokens: list[str]) -> dict[str, int]:
    return {token: index for index, token in enumerate(dict.fromkeys(tokens))}


def _ending_sentences(backend: Tokenizer, specials: list[str]) -> PreTrainedTokenizerFast:
    backend.post_processor = processors.TemplateProcessing(
        single=f"$A {END}", special_tokens=[(END, backend.token_to_id(END))]
    )
    return wrap_tokenizer(backend, specials)


def wrap_tokenizer(backend: Tokenizer, specials: list[str], **options: Any) -> PreTrainedTokenizerFast:
    from seq2seq_hf.model.tokenization import RnnTokenizer, TokenizersBackend  # late, since it imports torch

    has_languages = any(token.startswith("<2") for token in specials)
    return (RnnTokenizer if has_languages else TokenizersBackend)(
        tokenizer_object=backend,
        unk_token=UNKNOWN,
        pad_token=PAD,
        eos_token=END,
        bos_token=START,
        extra_special_tokens=[token for token in specials if token not in (UNKNOWN, PAD, END, START)],
        split_special_tokens=True,  # a literal </s> in the input is text
        clean_up_tokenization_spaces=False,
        model_input_names=["input_ids", "attention_mask"],
        **options,
    )


def level_of(backend: Tokenizer) -> Level:
    if backend.normalizer is None:  # the other levels put a space before the first word
        return "character"
    return "subword" if isinstance(backend.model, models.BPE) else "word"


def merged_from(backend: Tokenizer) -> dict[int, tuple[int, int]]:
    """Each subword's two parts."""
    ids = backend.get_vocab()
    return {ids[left + right]: (ids[left], ids[right]) for left, right in _learned(backend)[1]}


def tokens_of(ids: Iterable[int], backend: Tokenizer) -> list[str]:
    return [backend.id_to_token(token) or "" for token in ids]


def plain_backend(tokenizer: PreTrainedTokenizerFast) -> Tokenizer:
    """A private copy for bulk work. Threads can share it, while the wrapper changes its settings on every call."""
    return configure_for_plain_text(Tokenizer.from_str(tokenizer.backend_tokenizer.to_str()))


def configure_for_plain_text(backend: Tokenizer) -> Tokenizer:
    """Turn off padding and truncation, and read a literal `</s>` as text."""
    backend.no_padding()
    backend.no_truncation()
    backend.encode_special_tokens = True
    return backend
