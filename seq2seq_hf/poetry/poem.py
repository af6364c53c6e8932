"""A finished poem."""

from dataclasses import asdict, dataclass
from typing import Any

from seq2seq_hf.poetry.checker import Check, Finding
from seq2seq_hf.poetry.dictionary import Gloss
from seq2seq_hf.poetry.forms import COMMA
from seq2seq_hf.poetry.topics import Topic


@dataclass(frozen=True)
class Poem:
    lines: list[str]
    """Without punctuation."""
    stops: str
    """The mark after each line."""
    form: str
    topic: Topic
    """How the topic was understood."""
    script: str
    seed: int
    """With the same request, it gives the same poems again."""
    score: float
    """The characters' mean log-probability, adjusted for relevance to the topic. Candidates are ranked by it."""
    check: Check

    @property
    def title(self) -> str:
        """The topic as the model was given it, in Chinese."""
        return self.topic.title

    @property
    def faults(self) -> list[Finding]:
        """The rules that the user's own characters break. Free form has none to break."""
        return [] if self.form == "free" else self.check.faults

    @property
    def pinyin(self) -> list[list[str]]:
        """For each character, the Mandarin form of the reading that gives its tone."""
        return self.check.pinyin

    @property
    def glosses(self) -> list[list[Gloss]]:
        """Each line's words, with their meanings in English."""
        return self.check.glosses

    def as_dict(self, pinyin: bool = False, glosses: bool = False) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in ("lines", "form", "title", "script", "seed")}
        fields |= {"text": str(self), "score": round(self.score, 3), "topic": list(map(asdict, self.topic.terms))}
        fields |= {"rhyme": self.check.rhyme, "tones": self.check.tones, "faults": list(map(asdict, self.faults))}
        return fields | ({"pinyin": self.pinyin} if pinyin else {}) | ({"glosses": self.glosses} if glosses else {})

    def __str__(self) -> str:
        """Punctuated, with a sentence to a row."""
        parts = (
            line + stop + ("" if stop == COMMA else "\n") for line, stop in zip(self.lines, self.stops, strict=True)
        )
        return "".join(parts).rstrip()
