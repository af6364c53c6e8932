"""The CPU seconds of each feature through Python, the command line and the demo, on a small and a large input.

Python and the demo have their models loaded. The command line starts cold, so its excess is the cost of starting.
"""

import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import psutil
from gradio_client import Client

from benchmarks.common import COMMAND, parser, read_pairs, report, timed, write_pairs
from benchmarks.documents import BUILDERS
from benchmarks.server import serving
from seq2seq_hf import Poet, Translator, check_poem, evaluate_translator

_MAX_DEMO_CHARACTERS, _MAX_DEMO_POEMS = 5000, 4
_POEM = "白日依山尽，黄河入海流。欲穷千里目，更上一层楼。"


class Case(NamedTuple):
    """One job, as a call, as command-line arguments and as arguments of the demo's API, where those can do it."""

    name: str
    call: Callable[[], object]
    arguments: list[Any] | None = None
    request: dict[str, Any] | None = None


def build_translation_cases(pairs: list[tuple[str, str]], directory: Path) -> Iterator[Case]:
    translator, pivot = Translator.from_pretrained("en-fr"), Translator.from_pretrained("fr-de")
    sentences, label = [source for source, _ in pairs], f"{len(pairs):,} sentences"
    text, french = "\n".join(sentences), "\n".join(target for _, target in pairs)
    glossary = write_pairs([("house", "demeure"), ("book", "ouvrage")], directory / "glossary.tsv")

    def save_input(name: str, content: str) -> list[Any]:
        (directory / name).write_text(content, encoding="utf-8")
        return ["translate", "--input", directory / name]

    arguments, fits_demo = save_input("en.txt", text), len(text) <= _MAX_DEMO_CHARACTERS
    for name, options, flags, settings in (
        ("beam search", {}, [], {}),
        ("greedy", {"num_beams": 1}, ["--beams", 1], {"strategy": "Greedy"}),
        ("sampling", {"top_k": 10}, ["--top-k", 10], {"strategy": "Sampling", "top_k": 10}),
        ("glossary", {"glossary": glossary}, ["--glossary", glossary], None),
    ):
        request = {"api_name": "/translate", "text": text, **settings} if fits_demo and settings is not None else None
        yield Case(f"{name}, {label}", partial(translator.translate, text, **options), [*arguments, *flags], request)
    yield Case(f"details, {label}", partial(translator.translate_detailed, text))
    yield Case(f"pivot, {label}", partial(pivot.translate, french), [*save_input("fr.txt", french), "--model", "fr-de"])
    for format in ("markdown", "html", "srt", "po"):
        document = BUILDERS[format](sentences)
        call = partial(translator.translate, document, format=format)
        yield Case(f"{format}, {label}", call, save_input(f"document.{format}", document))
    corpus = write_pairs(pairs, directory / "pairs.tsv")
    arguments = ["evaluate", "--model", "en-fr", "--data", corpus]
    yield Case(f"evaluate, {label}", partial(evaluate_translator, translator, corpus), arguments)


def build_poem_cases() -> Iterator[Case]:
    poet = Poet.from_pretrained("poems-zh")
    for count in (1, 32):
        request = {"api_name": "/poem", "count": count} if count <= _MAX_DEMO_POEMS else None
        yield Case(f"{count} poems", partial(poet.compose, count=count), ["poem", "--count", count], request)
    yield Case("check a poem", partial(check_poem, _POEM), ["check-poem", _POEM])


def measure_cpu_seconds(call: Callable[[], object], get_times: Callable[[], Any] = os.times) -> float:
    """`get_times` returns a process's user and system time, then those of its finished children."""
    start = sum(get_times()[:4])
    call()
    return sum(get_times()[:4]) - start


def measure_case(case: Case, client: Client, server: psutil.Process) -> None:
    seconds = {"python": min(measure_cpu_seconds(case.call) for _ in range(2))}
    if case.arguments:
        seconds["command_line"] = measure_cpu_seconds(partial(timed, [*COMMAND, *case.arguments]))
    if case.request:
        call = partial(client.predict, **case.request)
        seconds["demo"] = min(measure_cpu_seconds(call, server.cpu_times) for _ in range(2))
    report(case.name, **seconds)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--counts", type=int, nargs="+", default=[1, 100, 2000], help="sentences in each input")
    options = arguments.parse_args()
    pairs = read_pairs(options.data / "tatoeba/en-fr/test.tsv")
    with serving([*COMMAND, "app"]) as (url, process), tempfile.TemporaryDirectory() as directory:
        measure = partial(measure_case, client=Client(url, verbose=False), server=psutil.Process(process.pid))
        for count in options.counts:
            for case in build_translation_cases(pairs[:count], Path(directory)):
                measure(case)
        for case in build_poem_cases():
            measure(case)


if __name__ == "__main__":
    main()
