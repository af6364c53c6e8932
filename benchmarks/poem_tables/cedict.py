"""Read CC-CEDICT, and shorten its definitions to glosses."""

import gzip
from pathlib import Path
from typing import NamedTuple

import regex
from pypinyin.contrib.tone_convert import to_tone

_ENTRY = regex.compile(r"^(\p{Han}{1,4}) (\p{Han}+) \[([^\]]+)\] /(.*)/", regex.MULTILINE)
_CLASSICAL = regex.compile(r"\((?:literary|classical|archaic|old|poetic)\)")
_LABEL = regex.compile(r"\((?:literary|classical|archaic|old|poetic|bound form|onom\.|fig\.|lit\.)\)|^(?:lit|fig)\. ")
_PARENTHESES = regex.compile(r"\([^()]*\)")
_NOT_A_MEANING = regex.compile(
    r"[\p{Han}\[\]()\d♣]|\.\.\.|variant|surname|^CL:|classifier|radical|abbr\.|\bpr\.|^see "
    r"|used (?:in|as|for|to)|county|district|city in|town in|particle|suffix|prefix",
    regex.IGNORECASE,
)
_MODERN_USE = regex.compile(r"\((?:coll\.|slang|dialect|Tw|vulgar|derog\.|Internet|computing|math|chemistry|Cantonese)")
_MAX_SENSE_LENGTH = 32


class Entry(NamedTuple):
    traditional: str
    simplified: str
    syllables: list[str]
    """With tone marks, in lower case."""
    senses: list[str]
    is_name: bool
    is_variant: bool


def read_cedict(path: Path) -> list[Entry]:
    text = (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode()
    entries = []
    for traditional, simplified, pinyin, definition in _ENTRY.findall(text):
        syllables = [to_tone(syllable).rstrip("5") for syllable in pinyin.lower().replace("u:", "v").split()]
        if len(syllables) == len(traditional):
            senses, is_variant = _shorten(definition), "variant of" in definition.split("/")[0]
            entries.append(Entry(traditional, simplified, syllables, senses, pinyin[0].isupper(), is_variant))
    return entries


def _shorten(definition: str) -> list[str]:
    """Return the short senses, without labels and remarks. One that had a remark is narrower, and comes later."""
    senses = []
    for index, part in enumerate(definition.split("/")):
        if _MODERN_USE.search(part):
            continue
        text = _LABEL.sub("", part)
        rank = index + 1.5 * ("(" in text) - 0.5 * bool(_CLASSICAL.search(part))
        for sense in _PARENTHESES.sub("", _PARENTHESES.sub("", text)).split(";"):
            sense = " ".join(sense.split(",")[0].split())
            if 0 < len(sense) <= _MAX_SENSE_LENGTH and not _NOT_A_MEANING.search(sense):
                senses.append((rank, sense))
    return list(dict.fromkeys(sense for _, sense in sorted(senses, key=lambda item: item[0])))
