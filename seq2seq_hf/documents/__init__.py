"""Document formats. An adapter splits a source into tokens, which are assembled into units of running text.

The units are translated whole, their inline markup is projected by word alignment, and everything else is copied.
"""

from seq2seq_hf.documents.formats import FORMATS, SUFFIXES, detect_format, parse_document
from seq2seq_hf.documents.glossary import Glossary

__all__ = ["FORMATS", "SUFFIXES", "Glossary", "detect_format", "parse_document"]
