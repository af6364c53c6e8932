"""Rebuild the poet's tables: readings.tsv.xz, words.tsv.xz and dictionary.tsv.xz."""

import lzma
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmarks.common import parser
from benchmarks.poem_tables.cedict import Entry, read_cedict
from benchmarks.poem_tables.readings import ReadingBuilder
from benchmarks.poem_tables.usage import Usage, count_usage
from benchmarks.poem_tables.words import build_words
from seq2seq_hf.data import load_corpora
from seq2seq_hf.resources import PACKAGE
from seq2seq_hf.text.chinese import each_simplified

_MAX_SENSES = 5


def read_glosses() -> dict[str, dict[str, str]]:
    """Read the model-written glosses, which give the classical sense where CC-CEDICT starts with a modern one."""
    glosses: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for row in Path(__file__).with_name("glosses.tsv").read_text(encoding="utf-8").splitlines():
        word, syllable, gloss = row.split("\t")
        glosses[word][syllable] = gloss
    return dict(glosses)


def build_dictionary(entries: list[Entry], usage: Usage, glosses: dict[str, dict[str, str]]) -> Iterator[tuple]:
    """Yield each Simplified word, its count in the poems and its senses."""
    counts, senses = Counter[str](), defaultdict(list)
    characters = "".join(usage.characters)
    folding = str.maketrans(characters, each_simplified(characters))
    for word, count in (usage.words + usage.characters).items():
        counts[word.translate(folding)] += count
    for word, by_syllable in glosses.items():
        senses[word.translate(folding)] += [sense for gloss in by_syllable.values() for sense in gloss.split(", ")]
    for entry in sorted(entries, key=lambda entry: (entry.is_name, -usage.characters[entry.traditional])):
        if len(entry.simplified) <= 3:
            senses[entry.simplified] += entry.senses
    for word in sorted(word for word in senses if senses[word] and senses[word][0] != "-"):
        yield word, counts[word], ";".join(list(dict.fromkeys(senses[word]))[:_MAX_SENSES])


def write_table(name: str, rows: Iterable[Iterable[object]]) -> None:
    text = "".join("\t".join(map(str, row)) + "\n" for row in rows)
    (PACKAGE / "poetry/tables" / name).write_bytes(lzma.compress(text.encode()))


def write_tables(entries: list[Entry], usage: Usage) -> None:
    glosses = read_glosses()
    builder = ReadingBuilder(entries, usage, glosses)
    readings, variants = builder.build_readings(), defaultdict(str)
    for form, standard in builder.standard_forms.items():
        variants[standard] += form * (form != standard)
    rows = [(*reading[:-1], "rare" * reading.is_rare, variants[reading.traditional]) for reading in readings]
    write_table("readings.tsv.xz", rows)
    write_table("words.tsv.xz", build_words(readings, builder.standard_forms, entries, usage))
    write_table("dictionary.tsv.xz", build_dictionary(entries, usage, glosses))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("cedict", type=Path, help="CC-CEDICT as MDBG publishes it, plain or gzipped")
    options = arguments.parse_args()
    corpora = load_corpora([options.data / "poems/tang.txt.gz", options.data / "poems/song.txt.gz"], None).pairs
    write_tables(read_cedict(options.cedict), count_usage(poem.target for poems in corpora for poem in poems))


if __name__ == "__main__":
    main()
