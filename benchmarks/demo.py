"""The demo under 16 clients, beside a Gradio call that does nothing; and the time to a usable page."""

import shutil
import statistics
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import psutil
from gradio_client import Client
from gradio_client.exceptions import AppError
from playwright.sync_api import expect, sync_playwright

from benchmarks.common import COMMAND, parser, read_pairs, report
from benchmarks.server import serving
from seq2seq_hf import Poet, Translator

CLIENT_COUNT = 16
# With Gradio's default of one call at a time, the empty call would wait in its queue, which would flatter the ratio.
EMPTY_SERVER = (
    "import gradio; gradio.Interface(lambda text: text, 'text', 'text', api_name='translate', "
    f"concurrency_limit={CLIENT_COUNT}, analytics_enabled=False).launch(quiet=True)"
)


class Call(NamedTuple):
    arguments: dict[str, Any]
    expected: str | None
    """None for a call that must be refused."""


def build_mixed_calls(translations: Sequence[Call], translator: Translator) -> list[Call]:
    """Of every ten calls, six stay, one samples, one is refused and two write poems."""
    poet, calls = Poet.from_pretrained("poems-zh"), list(translations)
    sampling = {"temperature": 0.8, "top_k": 0, "top_p": 0.9}
    for index, (arguments, _) in enumerate(translations):
        if index % 10 == 6:
            expected = translator.translate(arguments["text"], seed=index, **sampling)
            calls[index] = Call(arguments | sampling | {"strategy": "Sampling", "seed": index}, expected)
        elif index % 10 == 7:
            calls[index] = Call({"text": " "}, None)
        elif index % 10 > 7:
            calls[index] = Call({"seed": str(index), "count": 2}, str(poet.compose(seed=index, count=2)))
    return calls


def time_call(client: Client, call: Call) -> tuple[float, bool]:
    """Return the latency in milliseconds, and whether the response was the expected one."""
    started_at = time.perf_counter()
    try:
        response = client.predict(api_name="/translate" if "text" in call.arguments else "/poem", **call.arguments)
    except AppError:
        response = None
    text = response[0] if isinstance(response, tuple) else response
    return 1000 * (time.perf_counter() - started_at), text == call.expected


def measure_load(name: str, clients: Sequence[Client], calls: Sequence[Call]) -> float:
    """Report the figures of `calls`, shared among `clients`, and return the median latency."""

    def run_client(index: int) -> list[tuple[float, bool]]:
        return [time_call(clients[index], call) for call in calls[index :: len(clients)]]

    started_at = time.perf_counter()
    with ThreadPoolExecutor(len(clients)) as executor:
        results = [result for results in executor.map(run_client, range(len(clients))) for result in results]
    rate = len(results) / (time.perf_counter() - started_at)
    quantiles = statistics.quantiles([latency for latency, _ in results], n=20)
    error_count = sum(not is_correct for _, is_correct in results)
    report(
        name, requests=len(results), errors=error_count, per_second=rate, median_ms=quantiles[9], p95_ms=quantiles[18]
    )
    return quantiles[9]


def measure_page_seconds(url: str) -> float:
    """Return the time from opening the page to seeing a translation."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        started_at = time.perf_counter()
        page.goto(url)
        page.get_by_label("Text", exact=True).fill("Ready.")
        expect(page.get_by_label("Translation", exact=True)).not_to_have_value("", timeout=60_000)
        return time.perf_counter() - started_at


def main() -> None:
    argument_parser = parser(__doc__)
    argument_parser.add_argument("--requests", type=int, default=800, help="the number of calls in each load")
    argument_parser.add_argument("--rounds", type=int, default=1, help="how often to repeat the loads on one server")
    arguments = argument_parser.parse_args()
    pairs, translator = read_pairs(arguments.data / "tatoeba/en-fr/test.tsv"), Translator.from_pretrained("en-fr")
    sentences = list(dict.fromkeys(source for source, _ in pairs))[: arguments.requests]
    translations = [Call({"text": text}, translator.translate(text, check_language=False)) for text in sentences]
    empty_calls = [Call({"text": text}, text) for text in sentences]
    mixed_calls, started_at = build_mixed_calls(translations, translator), time.perf_counter()
    with serving([*COMMAND, "app"]) as (url, process):
        report("seconds", to_listen=time.perf_counter() - started_at, to_first_translation=measure_page_seconds(url))
        with serving([sys.executable, "-c", EMPTY_SERVER]) as (empty_url, _):
            clients = [Client(url, verbose=False) for _ in range(CLIENT_COUNT)]
            empty_clients = [Client(empty_url, verbose=False) for _ in range(CLIENT_COUNT)]
            loads = [(1, len(sentences) // 8), *[(CLIENT_COUNT, len(sentences))] * arguments.rounds]
            for count, size in loads:
                empty_ms = measure_load(f"empty call, {count} at once", empty_clients[:count], empty_calls[:size])
                median_ms = measure_load(f"translation, {count} at once", clients[:count], translations[:size])
                measure_load(f"mixed, {count} at once", clients[:count], mixed_calls[:size])
                memory_mb = psutil.Process(process.pid).memory_info().rss // 2**20
                report(f"{count} at once", translation_to_empty_ratio=median_ms / empty_ms, server_mb=memory_mb)


if __name__ == "__main__":
    main()
