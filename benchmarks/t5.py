"""Asking t5-small, which runs in an environment of its own."""

import json
import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

Ask = Callable[..., tuple[float, list[str]]]
"""From English texts, the beam size, the target language's name and the batch size to CPU seconds and translations."""


@contextmanager
def t5_small(python: Path, folder: Path) -> Iterator[Ask]:
    command = [python, Path(__file__).with_name("t5_peer.py"), folder]
    one_thread = os.environ | {"TOKENIZERS_PARALLELISM": "false"}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=one_thread) as process:

        def ask(texts: list[str], beams: int, language: str, batch_size: int = 64) -> tuple[float, list[str]]:
            assert process.stdin and process.stdout
            print(json.dumps([texts, beams, language, batch_size]), file=process.stdin, flush=True)
            seconds, outputs = json.loads(process.stdout.readline())
            return seconds, outputs

        yield ask
