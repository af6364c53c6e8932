import importlib
import re
from pathlib import Path

import pytest


@pytest.fixture
def generator(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "train" / "phrases")
    return importlib.import_module("generate")


def test_formats_are_seeded_fully_expanded_and_keep_their_digits(generator):
    grammars = generator.load_grammars()
    rows, dev_rows = generator.generate_formats(*grammars, row_count=1500, seed=1)
    assert (rows, dev_rows) == generator.generate_formats(*grammars, row_count=1500, seed=1)
    for row in rows + dev_rows:
        assert not re.search(r"[{}<>~\t]|  |\.\.", "|".join(row)), row
        if not re.search(r"\d ?p\.?m|:00", row[0], re.IGNORECASE):
            english, french, german = (sorted(re.findall(r"\d", cell)) for cell in row[:3])
            assert english == french == german, row


@pytest.mark.parametrize(
    ("number", "style", "language", "expected"),
    [
        (21, "feminine", "fr", "vingt et une"),
        (200_000_000, "words", "fr", "deux cents millions"),
        (2 * 10**12, "words", "de", "zwei Billionen"),
        (2 * 10**12, "count", "zh", "两万亿"),
        (120_000, "count", "zh", "十二万"),
        (2013, "year", "zh", "二零一三"),
        (22, "nth", "en", "22nd"),
    ],
)
def test_format_number(generator, number, style, language, expected):
    assert importlib.import_module("number_formats").format_number(number, style, language) == expected


def test_phrasebook_fills_slots_with_distinct_values_and_elides(generator, tmp_path):
    text = "Hello | Bonjour | Hallo | 你好\nfrom {city} | de {city} | aus {city} | 来自{city}\n"
    (tmp_path / "phrases.txt").write_text(text, encoding="utf-8")
    cities = [generator.Template((name,) * 4) for name in ("Oslo", "Lima", "Hambourg", "York", "Lyon", "Paris")]
    rows, dev_rows = generator.expand_phrasebook(tmp_path, {"city": cities}, seed=0)
    expected = ["Bonjour", "d'Oslo", "de Hambourg", "de Lima", "de Lyon", "de Paris", "de York"]
    assert (sorted(row[1] for row in rows), dev_rows) == (expected, [])


def test_bundled_phrasebook_has_disjoint_splits(generator):
    grammar, _ = generator.load_grammars()
    rows, dev_rows = generator.expand_phrasebook(generator.DATA_DIRECTORY / "phrasebook", grammar, seed=0)
    assert dev_rows
    assert not set(rows) & set(dev_rows)
