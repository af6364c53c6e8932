"""Model-written text, and short ways to load it."""

from pathlib import Path

from seq2seq_hf.data import load_corpora

EN_FR = ("en", "fr")
EXAMPLE = Path(__file__).parents[2] / "examples" / "en-fr.tsv"
PAIRS = [
    ('"Stop," she said.', "« Arrête », dit-elle."),
    ("None", "Aucun"),
    ("NA", "s.o."),
    ("007", "sept"),
    ("Yes, it costs 1.50; really.", "Oui, ça coûte 1,50 ; vraiment."),
    ("Where is the café?", "Où est le café ?"),
]


def tsv(rows, end="\n"):
    return "".join("\t".join(row) + end for row in rows)


def example_pairs():
    return [tuple(line.split("\t")) for line in EXAMPLE.read_text(encoding="utf-8").splitlines()]


def kept(data):
    return [(pair.source, pair.target) for pairs in data.pairs for pair in pairs]


def read(*sources, languages=EN_FR, **options):
    return kept(load_corpora(sources, languages, **options))
