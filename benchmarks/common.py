"""What the benchmarks share: their arguments, the corpora, and timing a command."""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from seq2seq_hf.data import Cleaning, load_corpora

COMMAND = [sys.executable, "-m", "seq2seq_hf"]


class Finished(NamedTuple):
    seconds: float
    peak_mb: int
    output: str


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="the folder of corpora that docs/benchmarks.md describes")
    return arguments


def read_pairs(*paths: Path) -> list[tuple[str, str]]:
    """The pairs of a file, or of two aligned ones, in a folder named for its languages, such as `en-fr`."""
    first, second = paths[0].parent.name.split("-")
    return [pair[:2] for pair in load_corpora(list(paths), (first, second), cleaning=Cleaning.off()).pairs[0]]


def write_pairs(pairs: Iterable[tuple[str, str]], path: Path) -> Path:
    path.write_text("".join(f"{source}\t{target}\n" for source, target in pairs), encoding="utf-8")
    return path


def timed(command: list[Any], **environment: object) -> Finished:
    """Run a command to its end, in a process of its own."""
    start = time.perf_counter()
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, encoding="utf-8", env=variables) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {command}")
    return Finished(time.perf_counter() - start, usage.ru_maxrss // 1024, output)


def report(name: str, **figures: object) -> None:
    rounded = {key: round(value, 2) if isinstance(value, float) else value for key, value in figures.items()}
    print(f"{name}: {json.dumps(rounded, ensure_ascii=False)}", flush=True)
