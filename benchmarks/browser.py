"""A static Space in Chromium: how long a 20-word sentence takes, and how often the result equals Python's."""

import os
import shutil
import statistics
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.common import parser, read_pairs, report
from seq2seq_hf import Translator, deploy

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
_TRANSLATE = """async (text) => {
    const [input, output, status] = ["input", "output", "status"].map((id) => document.getElementById(id));
    const start = performance.now();
    input.value = text;
    input.form.requestSubmit();
    await new Promise((resolve) => new MutationObserver((_, observer) => {
        if (!status.textContent || status.className) resolve(observer.disconnect());
    }).observe(status, { childList: true }));
    return [status.textContent || output.value, performance.now() - start];
}"""


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def serve_directory(directory: Path) -> Iterator[ThreadingHTTPServer]:
    """Serve `directory` on a free loopback port."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietHandler, directory=os.fspath(directory))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def translate_in_page(page: Page, text: str) -> tuple[str, float]:
    """Return the translation, or the page's error message, and the milliseconds that it took."""
    return tuple(page.evaluate(_TRANSLATE, text))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--model", default="en-fr")
    arguments.add_argument("--count", type=int, default=300, help="sentences from each test set")
    options, page_milliseconds = arguments.parse_args(), []
    translator = Translator.from_pretrained(options.model)
    with (
        tempfile.TemporaryDirectory() as directory,
        serve_directory(Path(directory)) as server,
        sync_playwright() as api,
    ):
        deploy("benchmark/page", options.model, static=True, dry_run=directory)
        page = api.chromium.launch(executable_path=CHROMIUM).new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        report("first translation, with loading", ms=translate_in_page(page, "Hello.")[1])
        for name in ("tatoeba", "news"):
            pairs = read_pairs(options.data / name / "-".join(translator.direction()) / "test.tsv")
            sources = [source for source, _ in pairs[:: max(len(pairs) // options.count, 1)][: options.count]]
            equal_count = 0
            for source, expected in zip(sources, translator.translate(sources, num_beams=1), strict=True):
                translation, milliseconds = translate_in_page(page, source)
                equal_count += translation == expected
                page_milliseconds += [milliseconds] if 18 <= len(source.split()) <= 22 else []
            report(name, sentences=len(sources), percent_equal_to_python=100 * equal_count / len(sources))
    report("18 to 22 words", sentences=len(page_milliseconds), median_ms=statistics.median(page_milliseconds))


if __name__ == "__main__":
    main()
