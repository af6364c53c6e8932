"""Change training pairs, so that the model learns markers and copes with text as people type it."""

import random
from collections.abc import Mapping, Sequence

import regex

from seq2seq_hf.text.processing import TextRules, capitalize, preprocess_sentence, uncapitalize
from seq2seq_hf.text.span_alignment import align_spans
from seq2seq_hf.text.spans import MARKERS, WORD, Span, find_names, find_spans, mask_spans, merge_spans
from seq2seq_hf.text.typography import complete_pairs, normalize_apostrophes
from seq2seq_hf.training.recipe import Augmentation

Pair = tuple[str, str]

_CAPITALIZED = regex.compile(r"(?<![\p{LC}\p{M}\d])\p{Lu}[\p{LC}\p{M}]++(?!\d)")
_END_MARK = regex.compile(r"(?r)(?<=[^\s.!?]) ?[.!?。！？]$")
_LONG_WORD = regex.compile(r"\p{LC}{3,}")


class Augmenter:
    """Turns a pair of one direction into the model's input and expected output, differently each time."""

    def __init__(self, probabilities: Augmentation, rules: TextRules, dictionary: Sequence[Pair]) -> None:
        self._probabilities, self._rules, self._dictionary = probabilities, rules, dictionary

    def __call__(self, source: str, target: str, rng: random.Random) -> Pair:
        probabilities, rules = self._probabilities, self._rules
        if self._dictionary and rng.random() < probabilities.lone_words:
            source, target = self._draw_lone_words(rng)
        if rng.random() < probabilities.drop_end_marks and _END_MARK.search(source) and _END_MARK.search(target):
            source, target = _END_MARK.sub("", source), _END_MARK.sub("", target)
        aligned = []
        if rules.source.masking.kinds and (draw := rng.random()) < probabilities.mark_spans:
            spans = self._find_spans(source, target, include_known_names=draw < probabilities.mark_known_names)
            aligned = align_spans(source, spans, target, rules.source, rules.target)[: len(MARKERS)]
        markers = rng.sample(MARKERS, len(MARKERS)) if aligned and rng.random() < 0.3 else MARKERS  # so each is learned
        prepared = preprocess_sentence(source, rules, [span for span, _ in aligned], markers)
        source, target = prepared.model_input, mask_spans(target, [span for _, span in aligned], markers)
        if prepared.is_uppercase and target.isupper():
            target = capitalize(target.lower())
        if rules.source.typography.capitalizes and source[:1].islower():
            if rng.random() < probabilities.lower_rare_openings:
                target = uncapitalize(target, rules.target)
            else:  # as plain generate() receives it
                source = capitalize(source)
        if prepared.prefix or prepared.suffix:
            target = complete_pairs(target)[0]
        if rng.random() < probabilities.change_case:
            source = change_case(source, rng)
        if rng.random() < probabilities.misspell:
            source = misspell(source, rng)
        return source, normalize_apostrophes(target, rules.target.typography.apostrophe)

    def _draw_lone_words(self, rng: random.Random) -> Pair:
        """Mostly one word; sometimes a list of a few, in which one may repeat."""
        words = rng.choices(rng.choices(self._dictionary, k=2), k=1 if rng.random() < 0.8 else rng.randint(2, 4))
        source, target = (
            capitalize(("，" if profile.language == "zh" else ", ").join(side))
            for profile, side in zip((self._rules.source, self._rules.target), zip(*words, strict=True), strict=True)
        )
        return source, target

    def _find_spans(self, source: str, target: str, include_known_names: bool) -> list[Span]:
        rules = self._rules
        spans = find_spans(source, rules.source, rules.target)
        names = find_names(source, rules.source, rules.alphabet)
        if include_known_names or rules.source.masking.names != "all":
            usual_forms = rules.source.masking.usual_forms
            for word in _CAPITALIZED.finditer(source):
                usual_form = usual_forms.get(word[0].lower())
                if usual_form is None or (include_known_names and not usual_form.islower()):
                    names.append(Span(*word.span(), "name", word[0]))
        return merge_spans(source, spans + [name for name in names if name.copy in target])


def change_case(text: str, rng: random.Random) -> str:
    """Return `text` as it reads after all capitals or none, in title case, or with one word in capitals."""
    draw = rng.random()
    if draw < 0.5:
        return text[:1] + text[1:].lower()
    if draw < 0.85:
        min_length = rng.choice((1, 4))
        return regex.sub(rf"(?<![\p{{L}}'’])\p{{Ll}}(?=\p{{Ll}}{{{min_length - 1}}})", lambda m: m[0].upper(), text)
    word = rng.choice(list(WORD.finditer(text)) or [None])
    return text[: word.start()] + word[0].upper() + text[word.end() :] if word else text


def split_subwords(
    ids: list[int], parts: Mapping[int, Sequence[int]], probability: float, rng: random.Random
) -> list[int]:
    """Undo merges at random, so that rare words are also learned by their pieces (after Provilkov et al., 2020)."""
    result = []
    for token in ids:
        if token in parts and rng.random() < probability:
            result += split_subwords([*parts[token]], parts, probability, rng)
        else:
            result.append(token)
    return result


def misspell(text: str, rng: random.Random) -> str:
    """Add one typing error to one word: a letter is dropped, doubled, swapped with the next, replaced or inserted."""
    words = list(_LONG_WORD.finditer(text))
    if not words:
        return text
    word = rng.choice(words)
    index = rng.randrange(word.start(), word.end() - 1)
    letter, following = text[index], text[index + 1]
    other = rng.choice("".join(match[0] for match in words)).lower()
    edits = [following, letter, letter * 2 + following, following + letter, following + letter]
    edits += [letter + other, other + following, letter + other + following]
    return text[:index] + rng.choice(edits) + text[index + 2 :]
