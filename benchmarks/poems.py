"""The poet and the checker: rules, copied lines, topics, perplexity, the anthology, and speed."""

import itertools
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import torch

from benchmarks.common import COMMAND, parser, report, timed
from benchmarks.prosody_judge import broken_rules
from seq2seq_hf import Poet, check_poem, evaluate_poet
from seq2seq_hf.data import Cleaning, load_corpora
from seq2seq_hf.poetry.forms import FORMS, split_lines
from seq2seq_hf.text.chinese import each_simplified, to_traditional, verse_in_simplified

OPENINGS = ["", "春", "秋", "明月", "江上"]
TEMPERATURES = [0.6, 0.8, 1.0, 1.2, 1.5]
WRONG_TONES = {"level": "竹", "oblique": "松"}


def read_poems(*paths: Path) -> list[tuple[str, str]]:
    return [poem[:2] for corpus in load_corpora(paths, None, cleaning=Cleaning.off()).pairs for poem in corpus]


def read_rows(path: Path) -> list[list[str]]:
    return [row.split("\t") for row in path.read_text(encoding="utf-8").splitlines()]


def measure_rules(poet: Poet, directory: Path) -> None:
    poems = []
    for seed, (form, start, temperature) in enumerate(itertools.product(FORMS, OPENINGS, TEMPERATURES)):
        script = ("simplified", "traditional")[seed % 2]
        poems += poet.compose_many(10, form=form, start=start, temperature=temperature, script=script, seed=seed)
    # Simplified poems are converted back first, as a reader with the table would.
    texts = [str(poem) if poem.script == "traditional" else to_traditional(str(poem)) for poem in poems]
    training = "，".join(text for _, text in read_poems(directory / "tang.txt.gz", directory / "song.txt.gz"))
    characters = "".join(set(training) - {" "})
    folding = str.maketrans(characters, each_simplified(characters))
    training_lines = set(split_lines(training.translate(folding)))
    lines = [line.translate(folding) for poem in poems for line in poem.lines]
    report(
        "rules",
        poems=len(poems),
        pass_judge=sum(not broken_rules(split_lines(text)) for text in texts),
        pass_checker=sum(not check_poem(str(poem)).faults for poem in poems),
        lines=len(lines),
        lines_in_training=sum(line in training_lines for line in lines),
        distinct_lines=len(set(lines)),
    )


def measure_topics(poet: Poet, directory: Path) -> None:
    """Count the quatrains that contain one of the topic's listed words, and not at the very start."""
    results = defaultdict(list)
    for seed, (kind, topic, words) in enumerate(read_rows(Path(__file__).with_name("poem_topics.tsv"))):
        text = str(poet.compose("qijue", topic=topic, script="simplified", seed=seed))
        results[kind].append(any(word in text[1:] for word in words.split()))
    report("topics", **{kind: f"{sum(hits)} of {len(hits)}" for kind, hits in results.items()})


def measure_perplexity(poet: Poet, directory: Path) -> None:
    poems = read_poems(directory / "test.txt")
    titles = random.Random(0).sample([title for title, _ in poems], len(poems))
    shuffled = [(title, text) for title, (_, text) in zip(titles, poems, strict=True)]
    report("no title", **evaluate_poet(poet, directory / "test.txt"))
    for name, data in (("true title", poems), ("shuffled title", shuffled)):
        report(name, perplexity=evaluate_poet(poet, data, titles=True)["perplexity"])


def measure_checker(poet: Poet, directory: Path) -> None:
    """Check the anthology's eight-line poems, then each one that passes with each even position's tone reversed."""
    texts = [text for form, _, _, text in read_rows(directory / "three-hundred.tsv") if form in ("wulv", "qilv")]
    for script, convert in (("traditional", str), ("simplified", verse_in_simplified)):
        passing = [check for check in map(check_poem, map(convert, texts)) if not check.faults]
        report(f"anthology, {script}", poems=len(texts), passing=len(passing))
    verdicts = []
    for check in passing:
        for index, column in itertools.product(range(8), range(1, len(check.lines[0]) - 1, 2)):
            if check.tones[index][column] not in WRONG_TONES:
                continue
            lines = list(check.lines)
            lines[index] = lines[index][:column] + WRONG_TONES[check.tones[index][column]] + lines[index][column + 1 :]
            changed = check_poem("，".join(lines))
            verdicts.append(
                "fails" if changed.faults else "licensed" if changed.licences != check.licences else "passes"
            )
    report("one wrong tone", **{verdict: verdicts.count(verdict) for verdict in ("fails", "licensed", "passes")})


def measure_median_ms(action: Callable[[], object], count: int) -> float:
    seconds = []
    for _ in range(count):
        start = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - start)
    return 1000 * statistics.median(seconds)


def measure_speed(poet: Poet, directory: Path) -> None:
    torch.set_num_threads(1)
    report(
        "qijue, ms",
        no_topic=measure_median_ms(lambda: poet.compose("qijue"), 30),
        with_topic=measure_median_ms(lambda: poet.compose("qijue", topic="秋夜"), 30),
        batch_of_64=measure_median_ms(lambda: poet.compose_many(64, form="qijue"), 9),
    )
    for name, arguments in (("poem", []), ("check-poem", ["白日依山尽，黄河入海流。"])):
        report(f"cold {name}", seconds=timed([*COMMAND, name, *arguments]).seconds)


def main() -> None:
    measures = (measure_rules, measure_topics, measure_perplexity, measure_checker, measure_speed)
    by_name = {measure.__name__.removeprefix("measure_"): measure for measure in measures}
    arguments = parser(__doc__)
    arguments.add_argument("--model", default="poems-zh")
    arguments.add_argument("--only", nargs="+", choices=by_name, default=list(by_name))
    options = arguments.parse_args()
    poet = Poet.from_pretrained(options.model)
    for name in options.only:
        by_name[name](poet, options.data / "poems")


if __name__ == "__main__":
    main()
