"""Text in, text out: the one path that the command line, the demo and evaluation share."""

from seq2seq_hf.translation.results import Alternative, Sentence, Translation, Word
from seq2seq_hf.translation.translator import Translator

__all__ = ["Alternative", "Sentence", "Translation", "Translator", "Word"]
