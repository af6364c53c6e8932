"""The `poem` and `check-poem` commands."""

import json
import sys
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from seq2seq_hf.cli.options import DeviceOption, JsonOption, ModelOption

if TYPE_CHECKING:
    from seq2seq_hf.poetry.checker import Check
    from seq2seq_hf.poetry.poem import Poem


def poem(
    model: ModelOption = "poems-zh",
    form: Annotated[
        Literal["wujue", "qijue", "wulv", "qilv", "free"] | None,
        typer.Option(help="Four (jue) or eight (lv) lines of five (wu) or seven (qi).", show_default="what fits"),
    ] = None,
    start: Annotated[str | None, typer.Option(metavar="TEXT", help="The opening: a character, or lines.")] = None,
    acrostic: Annotated[str | None, typer.Option(metavar="TEXT", help="A name or phrase that heads the lines.")] = None,
    topic: Annotated[str | None, typer.Option(metavar="TEXT", help="A title or topic, in Chinese or English.")] = None,
    keywords: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Up to three Chinese words that the poem must contain.")
    ] = None,
    topic_strength: Annotated[float | None, typer.Option(help="Higher keeps closer to the topic.")] = None,
    rhyme: Annotated[str | None, typer.Option(metavar="GROUP", help="Such as 一东, or a character of it.")] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="N=LINE...", help="Lines to keep, such as 2=黄河入海流.")
    ] = None,
    script: Annotated[
        Literal["simplified", "traditional"] | None, typer.Option(help="The poem's script.", show_default="the input's")
    ] = None,
    pinyin: Annotated[bool, typer.Option("--pinyin", help="Add each character's reading.")] = False,
    glosses: Annotated[bool, typer.Option("--glosses", help="Add each word's meaning in English.")] = False,
    count: Annotated[int, typer.Option(metavar="N", help="How many poems, the best first.")] = 1,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Repeat a result.")] = None,
    temperature: Annotated[float | None, typer.Option(metavar="T", help="Higher is bolder.")] = None,
    top_k: Annotated[int | None, typer.Option(metavar="K", help="Choose among this many; 0 for all.")] = None,
    top_p: Annotated[float | None, typer.Option(metavar="P", help="Choose within this much probability.")] = None,
    repetition_penalty: Annotated[float | None, typer.Option(help="1 leaves repeats to the model.")] = None,
    device: DeviceOption = "cpu",
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object for each poem.")] = False,
) -> None:
    """Write classical Chinese poems that keep their form, rhyme and tones."""
    constraints = {"form": form, "start": start, "acrostic": acrostic, "topic": topic, "rhyme": rhyme, "script": script}
    sampling = {"temperature": temperature, "top_k": top_k, "top_p": top_p, "repetition_penalty": repetition_penalty}
    from seq2seq_hf.poetry.template import parse_numbered_lines

    kept = parse_numbered_lines(keep or [])  # a mistake here need not wait for PyTorch
    from seq2seq_hf import Poet

    poems = Poet.from_pretrained(model, device=device).compose_many(
        count, keep=kept, keywords=keywords, seed=seed, topic_strength=topic_strength, **constraints, **sampling
    )
    if as_json:
        typer.echo("\n".join(json.dumps(poem.as_dict(pinyin, glosses), ensure_ascii=False) for poem in poems))
    else:
        typer.echo("\n\n".join(_format_poem(poem, pinyin, glosses) for poem in poems))
    for fault in dict.fromkeys(str(fault) for poem in poems for fault in poem.faults):
        typer.echo(f"Kept as you gave it, against a rule. {fault}", err=True)
    if poems[0].topic.terms:
        typer.echo(f"{poems[0].topic} To correct this, pass --keywords.", err=True)
    if seed is None:
        typer.echo(f"Seed: {poems[0].seed}", err=True)


def check_poem(
    text: Annotated[list[str] | None, typer.Argument(help="The poem. Without it, standard input.")] = None,
    glosses: Annotated[bool, typer.Option("--glosses", help="Add each word's meaning in English.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Show a poem's readings and rhyme, each rule of regulated verse that it breaks, and each licence that it takes."""
    from seq2seq_hf.poetry import checker

    if not text and sys.stdin.isatty():
        typer.echo("Type the poem; Ctrl-D ends.", err=True)
    typed = (
        "\n".join(text) if text else sys.stdin.buffer.read(8 * checker.MAX_CHARACTERS).decode("utf-8-sig", "replace")
    )
    check = checker.check_poem(typed)
    if as_json:
        typer.echo(json.dumps(check.as_dict() | ({"glosses": check.glosses} if glosses else {}), ensure_ascii=False))
    else:
        typer.echo(_format_check(check, glosses))


def _format_poem(poem: Poem, pinyin: bool, glosses: bool) -> str:
    if not (pinyin or glosses):
        return str(poem)
    rows = [line + stop for line, stop in zip(poem.lines, poem.stops, strict=True)]
    return _annotate_lines(rows, poem.check, pinyin, glosses)


def _annotate_lines(rows: list[str], check: Check, pinyin: bool, glosses: bool) -> str:
    if pinyin:
        rows = [f"{row}  {' '.join(syllables)}" for row, syllables in zip(rows, check.pinyin, strict=True)]
    if glosses:
        meanings = (" | ".join(f"{word} {meaning or '?'}" for word, meaning in line) for line in check.glosses)
        rows = [f"{row}\n    {line}" for row, line in zip(rows, meanings, strict=True)]
    return "\n".join(rows)


def _format_check(check: Check, glosses: bool) -> str:
    from seq2seq_hf.poetry.checker import TONE_MARKS
    from seq2seq_hf.poetry.forms import FORMS

    width = max(map(len, check.lines))
    rows = [
        f"{line:　<{width}}  {''.join(map(TONE_MARKS.__getitem__, tones)):　<{width}}  "
        f"{'rhyme' * (number in check.rhyming_lines):5}"
        for number, (line, tones) in enumerate(zip(check.lines, check.tones, strict=True), 1)
    ]
    return "\n".join(
        [
            *([f"Not taken as verse: {check.heading}"] if check.heading else []),
            _annotate_lines(rows, check, pinyin=True, glosses=glosses),
            "Tones by the Pingshui table (平水韵): 平 level, 仄 oblique, 中 either, ？ unknown.",
            f"Form: {FORMS[check.form] if check.form else 'not a regulated one'}",
            f"Rhyme: {check.rhyme or 'no level-tone group'}, {'passes' if check.rhymes else 'fails'}",
            f"Tone pattern at even positions: {'passes' if check.keeps_pattern else 'fails'}",
            *([f"Tone unknown, and so not judged: {check.unknown}"] if check.unknown else []),
            *(f"Accepted under a licence. {licence}" for licence in check.licences),
            *(map(str, check.faults) if check.faults else ["No rule is broken."]),
        ]
    )
