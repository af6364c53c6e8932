"""The speed of each document format against its bare sentences, in CPU time, and how it scales with size."""

import argparse
import html
import itertools
import json
import re
import textwrap
import time
from collections.abc import Callable
from pathlib import Path

from seq2seq_hf import Translator


def emphasize_word(sentence: str, opening: str, closing: str) -> str:
    return re.sub(r"(?<= )[a-z]{5,}(?= )", lambda match: opening + match[0] + closing, sentence, count=1)


def build_paragraphs(sentences: list[str], opening: str = "", closing: str = "") -> list[str]:
    """Return wrapped paragraphs of three sentences, each paragraph with one emphasized word."""
    groups = itertools.batched(sentences, 3, strict=False)
    paragraphs = (emphasize_word(" ".join(group), opening, closing) for group in groups)
    return [textwrap.fill(paragraph, 80, break_on_hyphens=False) for paragraph in paragraphs]


def build_cues(sentences: list[str], decimal_mark: str) -> str:
    cues = []
    for index, sentence in enumerate(sentences):
        start, end = (time.strftime(f"%H:%M:%S{decimal_mark}000", time.gmtime(index + step)) for step in (0, 1))
        text = emphasize_word(sentence, "<i>", "</i>") if index % 10 == 0 else sentence
        cues.append(f"{index + 1}\n{start} --> {end}\n{textwrap.fill(text, 42, break_on_hyphens=False)}\n")
    return "\n".join(cues)


BUILDERS: dict[str, Callable[[list[str]], str]] = {
    "text": lambda sentences: "\n\n".join(build_paragraphs(sentences)),
    "markdown": lambda sentences: "\n\n".join(build_paragraphs(sentences, "**", "**")),
    "html": lambda sentences: "\n".join(
        f"<p>{text}</p>" for text in build_paragraphs(list(map(html.escape, sentences)), '<a href="/a">', "</a>")
    ),
    "srt": lambda sentences: build_cues(sentences, ","),
    "vtt": lambda sentences: "WEBVTT\n\n" + build_cues(sentences, "."),
    "po": lambda sentences: "\n".join(
        f'#: app.c:{index}\nmsgid {json.dumps(sentence, ensure_ascii=False)}\nmsgstr ""\n'
        for index, sentence in enumerate(sentences)
    ),
}


def measure_seconds(translator: Translator, text: str | list[str], **options: object) -> float:
    start = time.process_time()
    translator.translate(text, None, **options)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", type=Path, help="English sentences, one on each line or in the first TSV column")
    parser.add_argument("--size", type=int, default=1_000_000, help="characters of text in each document")
    parser.add_argument("--beams", type=int)
    parser.add_argument("--formats", nargs="+", default=list(BUILDERS))
    arguments = parser.parse_args()
    lines = dict.fromkeys(line.split("\t")[0] for line in arguments.sentences.read_text("utf-8").splitlines())
    candidates = [line for line in lines if line.endswith((".", "?", "!"))]
    sizes = itertools.accumulate(len(line) + 1 for line in candidates)
    sentences = [line for line, size in zip(candidates, sizes, strict=True) if size <= arguments.size]
    translator = Translator.from_pretrained("en-fr", threads=1)
    translator.translate(sentences[:100])
    bare_seconds = measure_seconds(translator, sentences, format="lines", num_beams=arguments.beams)
    print(f"{len(sentences):,} bare sentences: {bare_seconds:.1f} s")
    for format in arguments.formats:
        small_seconds, seconds = (
            measure_seconds(translator, BUILDERS[format](sentences[:count]), format=format, num_beams=arguments.beams)
            for count in (len(sentences) // 10, len(sentences))
        )
        print(
            f"{format}: {bare_seconds / seconds:.0%} of that speed, {seconds / small_seconds:.1f} times a tenth of it",
            flush=True,
        )


if __name__ == "__main__":
    main()
