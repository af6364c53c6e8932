"""Write the formats and phrasebook corpora, English with French, German and Chinese, as TSV files."""

import argparse
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from random import Random

from babel import Locale
from grammar import LANGUAGES, Grammar, Row, Template, fill_slots, get_slot_names, read_templates, sample_row

DATA_DIRECTORY = Path(__file__).parent
DEV_FRAME_SLICE = slice(5, None, 14)  # Applied to each section, so that the dev set covers every kind of value.
DEV_PERCENTAGE = 6
DEV_ROW_COUNT = 300
MIN_DEV_WORD_COUNT = 4
MAX_REPEAT_COUNT = 4
PHRASEBOOK_FILL_COUNT = 6
_NON_COUNTRY_CODES = {"EU", "EZ", "HK", "MO", "QO", "UN", "XA", "XB", "ZZ"}


def is_held_out(english: str) -> bool:
    """Return whether a phrasebook row belongs to the dev set, by a hash that ignores case and punctuation."""
    words = re.findall(r"[\w'’]+", english.casefold())
    return len(words) >= MIN_DEV_WORD_COUNT and zlib.crc32(" ".join(words).encode()) % 100 < DEV_PERCENTAGE


def load_grammars() -> tuple[Grammar, Grammar]:
    """Return the training grammar and the dev grammar, whose section `row` has only the held-out frames."""
    grammar: dict[str, list[Template]] = defaultdict(list)
    for file_name in ("values.txt", "names.txt", "frames.txt"):
        for section, template in read_templates(DATA_DIRECTORY / file_name):
            grammar[section].append(template)
    dev_frames = []
    for section, templates in grammar.items():
        if section.endswith("_frame"):
            dev_frames += templates[DEV_FRAME_SLICE]
            del templates[DEV_FRAME_SLICE]
    return dict(grammar), {**grammar, "row": dev_frames}


def generate_cldr_names() -> Iterator[Row]:
    """Yield CLDR's country and language names, except those with a qualifier in some language."""
    locales = [Locale(language) for language in LANGUAGES]
    for tables in ([locale.territories for locale in locales], [locale.languages for locale in locales]):
        for code in sorted(tables[0]):
            row = tuple(table.get(code, "").replace("’", "'") for table in tables)
            if len(code) == 2 and code not in _NON_COUNTRY_CODES and all(row) and not re.search("[(（]", "".join(row)):
                yield (row[0].replace("&", "and"), *row[1:])


def sample_rows(section: str, grammar: Grammar, row_count: int, max_repeat_count: int, random: Random) -> list[Row]:
    """Sample `row_count` rows of `section`; no English text occurs more than `max_repeat_count` times."""
    rows: list[Row] = []
    counts: Counter[str] = Counter()
    while len(rows) < row_count:
        row = sample_row(section, grammar, random)
        counts[row[0]] += 1
        if counts[row[0]] <= max_repeat_count:
            rows.append(row)
    return rows


def generate_formats(grammar: Grammar, dev_grammar: Grammar, row_count: int, seed: int) -> tuple[list[Row], list[Row]]:
    """Return the training rows (`row_count` sampled ones, plus every name alone) and the dev rows."""
    random = Random(seed)
    rows = sample_rows("row", grammar, row_count, MAX_REPEAT_COUNT, random)
    rows += [template.cells for section in ("male", "female", "surname", "city") for template in grammar[section]]
    rows += generate_cldr_names()
    random.shuffle(rows)
    return rows, sample_rows("row", dev_grammar, DEV_ROW_COUNT, 1, random)


def expand_phrasebook(directory: Path, grammar: Grammar, seed: int) -> tuple[list[Row], list[Row]]:
    """Return the training rows and the dev rows of the `*.txt` files in `directory`, in file order."""
    random = Random(seed)
    rows: list[Row] = []
    dev_rows: list[Row] = []
    for path in sorted(directory.glob("*.txt")):
        for _, (cells, _) in read_templates(path):
            is_dev_row, slot_names = is_held_out(cells[0]), get_slot_names(cells)
            fill_count = PHRASEBOOK_FILL_COUNT if slot_names and not is_dev_row else 1
            samples = {name: random.sample(grammar[name], fill_count) for name in slot_names}
            for index in range(fill_count):
                values = {name: templates[index].cells for name, templates in samples.items()}
                row = tuple(fill_slots(cell, language, values) for language, cell in zip(LANGUAGES, cells, strict=True))
                (dev_rows if is_dev_row else rows).append(row)
    return rows, dev_rows


def write_corpus(output_directory: Path, name: str, rows: list[Row], dev_rows: list[Row]) -> None:
    """Write `name.en-L.tsv` and `name.dev.en-L.tsv` for each language L, without dev texts in the former."""
    dev_texts = {row[0] for row in dev_rows}
    for stem, split in ((name, [row for row in rows if row[0] not in dev_texts]), (f"{name}.dev", dev_rows)):
        for index, language in enumerate(LANGUAGES[1:], start=1):
            text = "".join(f"{row[0]}\t{row[index]}\n" for row in split)
            (output_directory / f"{stem}.en-{language}.tsv").write_text(text, encoding="utf-8", newline="\n")
        print(f"{stem}: {len(split):,} rows per language")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("phrasebook_directory", type=Path, nargs="?", default=DATA_DIRECTORY / "phrasebook")
    parser.add_argument("--rows", type=int, default=62_000, help="number of sampled rows in formats.en-L.tsv")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if not any(arguments.phrasebook_directory.glob("*.txt")):
        parser.error(f"phrasebook_directory {arguments.phrasebook_directory} contains no .txt file")
    grammar, dev_grammar = load_grammars()
    arguments.output_directory.mkdir(parents=True, exist_ok=True)
    formats = generate_formats(grammar, dev_grammar, arguments.rows, arguments.seed)
    write_corpus(arguments.output_directory, "formats", *formats)
    phrasebook = expand_phrasebook(arguments.phrasebook_directory, grammar, arguments.seed)
    write_corpus(arguments.output_directory, "phrasebook", *phrasebook)


if __name__ == "__main__":
    main()
