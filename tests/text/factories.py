"""Text rules without a trained model, and stand-ins for one."""

from seq2seq_hf.text.processing import TextRules
from seq2seq_hf.text.profile import SPAN_KINDS, Masking, Typography
from seq2seq_hf.text.profile_learning import create_profile
from seq2seq_hf.translation.segments import Segment, Segmenter, join

QUOTES = {"en": ('"', '"'), "fr": ("« ", " »"), "de": ("„", "“"), "zh": ("“", "”")}
ALPHABET = [*map(chr, range(0x140)), *map(chr, range(0x3000, 0xA000)), "œ"]


def create_rules(source, target, words="", names="none"):
    masking = Masking(SPAN_KINDS, True, words, names)
    profiles = (create_profile(code, Typography(quotes=QUOTES[code]), masking) for code in (source, target))
    return TextRules(*profiles, ALPHABET)


class WordCounter:
    """A tokenizer with one token for each word."""

    def encode(self, text):
        self.ids = text.split()
        return self


def translate_with(model, text, rules):
    """Run the whole text path around `model`, a function from its input to its output."""
    segmenter = Segmenter(rules, WordCounter())
    pieces = segmenter.split(text)
    segments = (piece for piece in pieces if isinstance(piece, Segment))
    return join(pieces, (segmenter.restore(segment, model(segment.marked)) for segment in segments))
