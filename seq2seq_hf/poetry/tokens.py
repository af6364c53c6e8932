"""A poem model's input, in Traditional characters: `<s><form>《title》「keyword」text</s>`.

The form, the title and the keywords are optional. A keyword is a word that the text contains.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

import regex
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, processors
from transformers import PreTrainedTokenizerFast

from seq2seq_hf.poetry.forms import FORMS, STOPS, Form
from seq2seq_hf.text.chinese import HAN, as_traditional
from seq2seq_hf.text.tokenizer import END, PAD, START, UNKNOWN, wrap_tokenizer

MAX_TITLE = 12  # the rest of a long title tells of the occasion more than of the poem
MAX_KEYWORDS = 3
_TITLE_BRACKETS, _KEYWORD_BRACKETS = "《》", "「」"
_FORM_TOKENS = {name: f"<{name}>" for name in FORMS}
_SPECIALS = [UNKNOWN, PAD, END, START, *_FORM_TOKENS.values()]
_NUMERAL = "[一二三四五六七八九十百○〇]+"
_PLACE_IN_SERIES = regex.compile(rf"\s其?{_NUMERAL}$|{_NUMERAL}首")


def train_poem_tokenizer(texts: Iterable[str], characters: int, known: Sequence[str] = ()) -> PreTrainedTokenizerFast:
    """One token for each of the commonest `characters`, commonest first. The `known` tokens keep their ids."""
    counts: Counter[str] = Counter()
    for text in texts:
        counts.update(text)
    common = [character for character, _ in counts.most_common() if HAN.match(character)][:characters]
    tokens = dict.fromkeys([*known, *_SPECIALS, *STOPS, *_TITLE_BRACKETS, *_KEYWORD_BRACKETS, *common])
    backend = Tokenizer(models.WordLevel({token: index for index, token in enumerate(tokens)}, UNKNOWN))
    backend.pre_tokenizer = pre_tokenizers.Split(Regex(r"[\s\S]"), "isolated")
    backend.decoder = decoders.Fuse()
    backend.post_processor = processors.TemplateProcessing(
        single=f"{START} $A", special_tokens=[(START, backend.token_to_id(START))]
    )
    return wrap_tokenizer(backend, _SPECIALS, padding_side="left")


def as_read(title: str, text: str) -> tuple[str, str]:
    """A corpus's poem as the model reads it. `二首 其一` and the like leave the title."""
    title = "".join(HAN.findall(_PLACE_IN_SERIES.sub("", title)))[:MAX_TITLE]
    title, _, text = as_traditional(f"{title}\n{text}").partition("\n")
    return title, text


class PoemTokens:
    """A poem tokenizer as plain tables, which threads can share."""

    def __init__(self, tokenizer: PreTrainedTokenizerFast) -> None:
        self.ids: dict[str, int] = tokenizer.get_vocab()
        self.tokens = sorted(self.ids, key=self.ids.__getitem__)
        self.unknown, self.pad, self.end, self.start = (self.ids[token] for token in (UNKNOWN, PAD, END, START))
        self.characters = [index for index, token in enumerate(self.tokens) if HAN.fullmatch(token)]
        self.stops = self.encode(STOPS)
        self.unwritten = sorted({*range(len(self.tokens))} - {*self.characters, *self.stops, self.end})

    @property
    def line_breaks(self) -> list[int]:
        return sorted({*self.unwritten, *self.stops} - {self.unknown})

    def encode(self, text: str) -> list[int]:
        return [self.ids.get(character, self.unknown) for character in text]

    @property
    def supports_keywords(self) -> bool:
        """False for a model from 0.1.0, which has only titles."""
        return _KEYWORD_BRACKETS[0] in self.ids

    def prompt(self, title: str = "", form: Form | None = None, keywords: Sequence[str] = ()) -> list[int]:
        """Return the tokens that precede the text. Characters outside the vocabulary are omitted."""
        ids = [self.start, *([self.ids[_FORM_TOKENS[form.name]]] if form else [])]
        fields = [(_TITLE_BRACKETS, title), *((_KEYWORD_BRACKETS, word) for word in keywords if self.supports_keywords)]
        for brackets, text in fields:
            if known := "".join(filter(self.ids.__contains__, text))[:MAX_TITLE]:
                ids += self.encode(brackets[0] + known + brackets[1])
        return ids
