import pytest

from seq2seq_hf import Translator
from seq2seq_hf.store.folder import SHIPPED, shipped_models


@pytest.mark.parametrize("name", shipped_models())
def test_a_shipped_folder_has_at_most_12_mb(name):
    assert sum(file.stat().st_size for file in (SHIPPED / name).iterdir()) <= 12_000_000


@pytest.mark.parametrize(
    ("name", "word", "price"),
    [("en-fr", "gare", "1\u202f188,50"), ("en-de", "Bahnhof", "1.188,50"), ("en-zh", "车站", "1,188.50")],
)
def test_each_translator_goes_there_and_back(name, word, price):
    translator = Translator.from_pretrained(name)
    there = translator.translate("Where is the station? Zoë paid 1,188.50 euros.")
    assert all(part in there for part in (word, "Zoë", price))
    back = translator.translate(there, to="en")
    assert all(part in back for part in ("station", "Zoë", "1,188.50"))
