import gc
import weakref

import pytest

from seq2seq_hf import heap


class Cycle:
    def __init__(self):
        self.own = self


def test_many_objects_are_collected_once_at_the_end():
    with heap.one_collection():
        cycles = [weakref.ref(Cycle()) for _ in range(100_000)]
        assert cycles[0]() is not None
    assert cycles[0]() is None


@pytest.mark.parametrize("enabled", [False, True])
def test_the_collector_is_left_as_it_was_even_after_an_error(enabled):
    (gc.enable if enabled else gc.disable)()
    try:
        with pytest.raises(ImportError), heap.one_collection():
            raise ImportError
        assert gc.isenabled() == enabled
    finally:
        gc.enable()
