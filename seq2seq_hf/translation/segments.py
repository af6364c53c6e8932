"""Split a text into the sentences that the model reads, and join their translations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import regex
from tokenizers import Tokenizer

from seq2seq_hf.text.processing import PreparedSentence, TextRules, postprocess_translation, preprocess_sentence
from seq2seq_hf.text.sentences import split_clauses, split_sentences
from seq2seq_hf.text.spans import CITATION, EMOJI_PART, EMOTICON, MARKERS, NUMBER_FLAG, TAG

_HARD_BREAK = regex.compile("([\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]+)")
_DECORATION = rf"[\s\ufeff*\p{{So}}\p{{Extended_Pictographic}}{EMOJI_PART}]|{TAG}"
_NUMBERING = r"(?:\d{1,3}|[IVX]{1,4})[.)]|\(?(?:[a-z]|\d\d?)\)|\d+(?:\.\d+)+(?= \p{Lu}\p{Ll}+ \p{Ll})"
_BULLET = rf"(?:[-–—•·#>]{{1,6}}|\[[ xX]\]|{_NUMBERING})(?=\s)|[–—•·](?=\p{{L}})|-(?=\p{{Lu}}\p{{Ll}})"
LEADING = rf"(?:{_DECORATION}|{_BULLET})*"
TRAILING = rf"(?:(?![°℃])(?:{_DECORATION})|{CITATION}|{EMOTICON})*"
_LEADING, _TRAILING = regex.compile(LEADING), regex.compile(TRAILING, regex.REVERSE)
_SHOWN_NUMBER = regex.compile(f"{NUMBER_FLAG}[^{MARKERS}]*")
_CLAUSE_SEPARATORS = " ,;，；、"
UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u3001-\u303f\uff01-\uff5e]"
)


@dataclass
class Segment:
    """A sentence, or a clause of a long one, for the model to translate."""

    source: str
    prepared: PreparedSentence
    ids: list[int] = field(repr=False)
    is_continued: bool = False
    """Whether another clause of the same sentence follows."""

    @property
    def marked(self) -> str:
        return self.prepared.model_input


Piece = Segment | str  # a string goes to the output as it is


class Segmenter:
    """Splits texts and restores their translations, for one direction of one model."""

    def __init__(self, rules: TextRules, backend: Tokenizer) -> None:
        self.rules, self._backend = rules, backend

    def split(self, text: str) -> list[Piece]:
        pieces: list[Piece] = []
        for index, line in enumerate(_HARD_BREAK.split(text)):
            for sentence in [line] if index % 2 else split_sentences(line, self.rules.source.language):
                # Spaces, bullets and emoji around a sentence are no part of it.
                start = _LEADING.match(sentence).end()  # type: ignore[union-attr]
                end = _TRAILING.match(sentence, start).start()  # type: ignore[union-attr]
                pieces += [sentence[:start], *self._split_sentence(sentence[start:end]), sentence[end:]]
        return pieces

    def restore(self, segment: Segment, output: str) -> str:
        """Turn the model's decoded `output` for `segment` into final text."""
        output = output.rstrip(".。") if segment.is_continued and segment.source[-1] not in ".。" else output
        return postprocess_translation(output, segment.prepared, self.rules)

    def _split_sentence(self, sentence: str) -> Iterator[Piece]:
        if self._measure_load(segment := self._create_segment(sentence)) <= 1:
            yield self._skip_wordless(segment)
            return
        language = self.rules.source.language
        *clauses, last = split_clauses(sentence, language, lambda text: self._measure_load(self._create_segment(text)))
        for clause in clauses:
            core = clause.rstrip(_CLAUSE_SEPARATORS)
            yield self._skip_wordless(self._create_segment(core, is_continued=True))
            yield clause[len(core) :]
        yield self._skip_wordless(self._create_segment(last))

    def _create_segment(self, source: str, is_continued: bool = False) -> Segment:
        prepared = preprocess_sentence(source, self.rules)
        return Segment(source, prepared, self._backend.encode(prepared.model_input).ids, is_continued)

    def _measure_load(self, segment: Segment) -> float:
        return (
            2
            if len(segment.prepared.spans) > len(MARKERS)
            else len(segment.ids) / self.rules.source.lengths.long_tokens
        )

    def _skip_wordless(self, segment: Segment) -> Piece:
        """Return the final text of a segment that has nothing to translate."""
        unshown = _SHOWN_NUMBER.sub("", segment.marked)
        if any(map(str.isalpha, unshown)) or (unshown and not self.rules.source.masking.kinds):
            return segment
        return (
            self.restore(segment, unshown) if any(span.is_number for span in segment.prepared.spans) else segment.source
        )


def join(pieces: Sequence[Piece], translations: Iterator[str]) -> str:
    """Put each segment's translation in its position, with the gaps between them as the target's script has them."""
    parts: list[str] = []
    gap = ""
    for piece in pieces:
        if isinstance(piece, str):
            gap += piece
            continue
        translation = next(translations)
        if parts and UNSPACED.search(parts[-1][-3:] + translation[:1]):
            gap = {" ": "", ", ": "，", "; ": "；"}.get(gap, gap)
        elif parts:
            gap = {"": " ", "，": ", ", "；": "; ", "、": ", "}.get(gap, gap)
        parts += [gap, translation]
        gap = ""
    return "".join([*parts, gap])
