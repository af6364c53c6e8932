import numpy as np
from datasets import Dataset, concatenate_datasets
from hypothesis import given
from hypothesis import strategies as st

from seq2seq_hf.training.rows import take_rows

CHUNKED = concatenate_datasets(
    [Dataset.from_dict({"ids": [[row] * row for row in rows]}) for rows in (range(1, 8), range(8, 9), range(9, 21))]
)


@given(st.lists(st.integers(0, 19), max_size=30))
def test_rows_come_in_the_order_asked_for(rows):
    assert take_rows(CHUNKED, np.array(rows, int))["ids"] == [[row + 1] * (row + 1) for row in rows]
