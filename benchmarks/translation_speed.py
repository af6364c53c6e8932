"""`Translator` beside t5-small in CTranslate2 int8, in turns and on one thread; then threads, start-up and memory."""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.common import COMMAND, parser, read_pairs, report, timed
from benchmarks.t5 import Ask, t5_small
from seq2seq_hf import Translator

_PEER_BATCH_SIZES = (16, 32, 64, 128)


def read_sources(path: Path) -> list[str]:
    return list(dict.fromkeys(source for source, _ in read_pairs(path)))


def measure_seconds(
    translator: Translator, texts: list[str], beams: int, clock: Callable[[], float] = time.process_time
) -> float:
    start = clock()
    translator.translate(texts, num_beams=beams)
    return clock() - start


def compare_throughput(translator: Translator, ask: Ask, name: str, texts: list[str]) -> None:
    """Report source words per CPU second, with the peer at its best batch size."""
    word_count = sum(len(text.split()) for text in texts)
    for beams in (1, 4):
        peer_seconds, batch_size = min((ask(texts, beams, "French", size)[0], size) for size in _PEER_BATCH_SIZES)
        seconds = min(measure_seconds(translator, texts, beams) for _ in _PEER_BATCH_SIZES)
        rates = {"ours": round(word_count / seconds), "peer": round(word_count / peer_seconds)}
        report(f"{name}, beam {beams}, words/s", **rates, ratio=peer_seconds / seconds, peer_batch_size=batch_size)


def compare_latency(translator: Translator, ask: Ask, texts: list[str]) -> None:
    seconds, peer_seconds = [], []
    for turn in range(10):  # short turns, so that a slow spell of the machine falls on both
        seconds += [measure_seconds(translator, [text], 4) for text in texts[turn::10]]
        peer_seconds += [ask([text], 4, "French")[0] for text in texts[turn::10]]
    ours, peer = (1000 * statistics.median(times) for times in (seconds, peer_seconds))
    report("one sentence, beam 4, median ms", ours=ours, peer=peer, ratio=peer / ours)


def measure_command_line(model: str, lines: list[str]) -> None:
    command = [*COMMAND, "translate", "--model", model]
    cold = min(timed([*command, "Where is the station?"]) for _ in range(5))
    report("cold command", seconds=cold.seconds, peak_mb=cold.peak_mb)
    with tempfile.TemporaryDirectory() as directory:
        source, target = Path(directory, "in.txt"), Path(directory, "out.txt")
        source.write_text("\n".join(lines), encoding="utf-8")
        command += ["--beams", "1", "--format", "lines", "--input", str(source), "--output", str(target)]
        one, two = (timed(command, OMP_NUM_THREADS=count) for count in (1, 2))
        figures = {"one_thread_seconds": one.seconds, "two_threads_seconds": two.seconds, "peak_mb": two.peak_mb}
        report(f"{len(lines):,} lines, greedy", **figures, speedup=one.seconds / two.seconds)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("python", type=Path, help="the Python of an environment that has ctranslate2")
    arguments.add_argument("t5", type=Path, help="the converted t5-small")
    arguments.add_argument("--model", default="en-fr")
    arguments.add_argument("--count", type=int, default=1000, help="short sentences; news has a third as many")
    options = arguments.parse_args()
    short, news = (read_sources(options.data / name / "en-fr/test.tsv") for name in ("tatoeba", "news"))
    translator = Translator.from_pretrained(options.model, threads=1)
    with t5_small(options.python, options.t5) as ask:
        compare_latency(translator, ask, short[: options.count // 10])  # which also warms both up
        compare_throughput(translator, ask, "Tatoeba", short[: options.count])
        compare_throughput(translator, ask, "news", news[::9][: options.count // 3])
    lines = read_sources(options.data / "tatoeba/en-fr/train.tsv.gz")
    measure_command_line(options.model, lines[::7][: 20 * options.count])


if __name__ == "__main__":
    main()
