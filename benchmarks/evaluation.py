"""The time that `evaluate --report` takes beyond translating, for two models and 3,000 news sentences."""

import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.common import parser, read_pairs, report
from seq2seq_hf import Translator, compare_translators

SENTENCE_COUNT = 3000


class TimedTranslator(Translator):
    seconds = 0.0

    def translate_stream(self, texts: Iterable[str], to: str | None = None, **options: Any) -> Iterator[str]:
        start = time.perf_counter()
        translations = list(super().translate_stream(texts, to, **options))
        self.seconds += time.perf_counter() - start
        return iter(translations)


def main() -> None:
    data = parser(__doc__).parse_args().data
    pairs = (read_pairs(data / "ntrex/en-fr/dev.tsv") + read_pairs(data / "news/en-fr/test.tsv"))[:SENTENCE_COUNT]
    models = [TimedTranslator.from_pretrained("en-fr", fast=fast) for fast in (True, False)]
    with tempfile.TemporaryDirectory() as output_directory:
        start = time.perf_counter()
        compare_translators(models, pairs, num_beams=1).write_report(Path(output_directory))
        seconds = time.perf_counter() - start
    translating = sum(model.seconds for model in models)
    report("report", sentences=len(pairs), translating=translating, beyond_translating=seconds - translating)


if __name__ == "__main__":
    main()
