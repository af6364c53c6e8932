"""Gradio's `Blocks`, changed so that a public demo retains nothing and a private event stays local."""

import itertools
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import gradio as gr
from gradio_client.utils import is_file_obj, is_http_url_like, traverse

from seq2seq_hf import heap
from seq2seq_hf.ui.access import LOCAL_ONLY_MESSAGE, is_local_request

_REQUESTS_BETWEEN_TRIMS = 100
_request_counter = itertools.count(1)


class StatelessBlocks(gr.Blocks):
    """Keeps no visitor's input or output after the response, and downloads no URL that a visitor passes as a file."""

    def __init__(self, **options: Any) -> None:
        self._local_event_ids: set[int] = set()
        super().__init__(**options)
        self.space_id = None  # otherwise the page loads a Space header, with fonts from Google

    @contextmanager
    def restrict_to_local(self) -> Iterator[None]:
        """Make every event that is defined in this block refuse requests from other machines."""
        public_ids = set(self.fns)
        yield
        self._local_event_ids |= self.fns.keys() - public_ids

    def queue(self, *args: Any, **kwargs: Any) -> Any:
        super().queue(*args, **kwargs)
        # Even with monitoring off, each request would make a pandas table of the last 10,000.
        self._queue.ANALYTICS_MAX_EVENTS, self._queue.ANAYLTICS_CACHE_FREQUENCY = 1, sys.maxsize
        return self

    async def process_api(
        self, block_fn: Any, inputs: list[Any], state: Any = None, request: Any = None, *args: Any, **kwargs: Any
    ) -> Any:
        if getattr(block_fn, "_id", block_fn) in self._local_event_ids and not is_local_request(request):
            raise gr.Error(LOCAL_ONLY_MESSAGE, print_exception=False)
        inputs = traverse(inputs, lambda file: None if is_http_url_like(file["path"]) else file, is_file_obj)
        try:
            return await super().process_api(block_fn, inputs, state, request, *args, **kwargs)
        finally:  # Gradio records each session's last values for its deep links
            for component in state.components if state else ():
                component.get("props", {}).pop("value", None)
            if next(_request_counter) % _REQUESTS_BETWEEN_TRIMS == 0:  # tensors of varying shapes fragment the heap
                heap.return_freed_memory()
