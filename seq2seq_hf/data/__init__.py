"""From the corpora that people have to one `datasets.Dataset` of pairs or poems.

sources -> readers (rows) -> columns (pairs) -> checks -> cleaning -> splits.
`datasets` is imported only once one is built.
"""

from seq2seq_hf.data.loading import LoadedData, Splits, load_corpora, load_splits
from seq2seq_hf.data.report import Report
from seq2seq_hf.data.settings import Cleaning, Corpus, DataSource
from seq2seq_hf.store.cache import cache_folder

__all__ = [
    "Cleaning",
    "Corpus",
    "DataSource",
    "LoadedData",
    "Report",
    "Splits",
    "cache_folder",
    "load_corpora",
    "load_splits",
]
