"""Poems as HTML: pinyin above each character, its tone below, and a gloss of each line's words."""

from collections.abc import Mapping, Sequence
from html import escape

from seq2seq_hf.poetry.checker import Check, Finding
from seq2seq_hf.poetry.forms import FORMS, stop_after
from seq2seq_hf.poetry.pingshui import ENTERING_CLASS
from seq2seq_hf.poetry.poem import Poem
from seq2seq_hf.poetry.readings import Reading
from seq2seq_hf.ui.markup import format_note

_SIGNS = {"level": "○", "oblique": "●", "either": "◐", "unknown": "?"}
_ENTERING_SIGN = "▲"
_LEGEND = (
    "Tones by the Pingshui table (平水韵): ○ level, ● oblique, ▲ entering tone, which is oblique whatever its pinyin "
    "is today. Rhymes are in colour. The English gives each word's usual sense (from CC-CEDICT, CC BY-SA 4.0, and "
    "model-written notes); it is not a translation."
)


def format_poems(poems: Sequence[Poem], kept_lines: Mapping[int, str]) -> str:
    first = poems[0]
    topic = f'<p class="topic">{escape(str(first.topic))}</p>' if first.topic.terms else ""
    topic += format_note("Not what you meant? Type the topic in Chinese, or give your own keywords.") if topic else ""
    cards = "".join(_format_candidate(poem, rank, kept_lines) for rank, poem in enumerate(poems, 1))
    replay = f"Seed {first.seed} gives these again"
    if kept_lines:
        form = FORMS[first.form].chinese if first.form in FORMS else "Free"
        lines = " ".join(f"{number}={line}" for number, line in sorted(kept_lines.items()))
        replay += f", with the form {form}, the {first.script.title()} script and these lines to keep: {lines}"
    candidates = f'<div class="candidates" data-form="{first.form}" data-script="{first.script}">{cards}</div>'
    return topic + candidates + format_note(f"{replay}.") + format_note(_LEGEND)


def format_check(check: Check) -> str:
    stops = "".join(map(stop_after, range(len(check.lines))))
    verdicts = {
        f"Form: {FORMS[check.form] if check.form else 'not a regulated one'}": bool(check.form),
        f"Rhyme: {check.rhyme or 'no level-tone group'}": check.rhymes,
        "Tone pattern at even positions": check.keeps_pattern,
    }
    items = "".join(f"<li>{'✓' if passes else '✗'} {escape(text)}</li>" for text, passes in verdicts.items())
    findings = f'<ul class="verdicts">{items}</ul>'
    findings += _format_findings("Faults:", check.faults) or "<p>No rule is broken.</p>"
    findings += _format_findings("Accepted under a licence:", check.licences)
    findings += format_note(f"Tone unknown, and so not judged: {check.unknown}") if check.unknown else ""
    findings += format_note(f"Not taken as verse: {check.heading}") if check.heading else ""
    verse = f'<article class="poem" lang="zh">{"".join(_format_lines(check, stops, check.faults))}</article>'
    return f'<div class="candidates">{verse}<div>{findings}</div></div>{format_note(_LEGEND)}'


def _format_candidate(poem: Poem, rank: int, kept_lines: Mapping[int, str]) -> str:
    lines = zip(poem.lines, _format_lines(poem.check, poem.stops, poem.faults), strict=True)
    rows = "".join(
        f'<label class="keepable"><input type="checkbox" value="{number}={escape(text)}" '
        f'aria-label="Keep line {number} of poem {rank}"'
        f"{' checked' * (number in kept_lines and rank == 1)}>{html}</label>"
        for number, (text, html) in enumerate(lines, 1)
    )
    facts = [poem.title, FORMS[poem.form].chinese if poem.form in FORMS else "", poem.check.rhyme]
    heading = escape(" · ".join(filter(None, facts)))
    score = f'<span title="Mean log-probability, adjusted for the topic">#{rank}, score {poem.score:.2f}</span>'
    language = "zh-Hant" if poem.script == "traditional" else "zh-Hans"
    faults = _format_findings("Your own characters are kept, against a rule:", poem.faults)
    return f'<article class="poem" lang="{language}"><header><b>{heading}</b>{score}</header>{rows}{faults}</article>'


def _format_lines(check: Check, stops: str, faults: Sequence[Finding]) -> list[str]:
    faulty, rows = {(fault.line, fault.position) for fault in faults}, []
    for index, (line, glosses) in enumerate(zip(check.lines, check.glosses, strict=True)):
        cells = ""
        for column, character in enumerate(line):
            is_rhyme = column == len(line) - 1 and index + 1 in check.rhyming_lines
            classes = "character" + " rhyme" * is_rhyme + " broken" * ((index + 1, column + 1) in faulty)
            attributes = _format_reading(check.readings[index][column], check.tones[index][column])
            cells += f'<span class="{classes}" {attributes}>{escape(character)}</span>'
        words = "".join(
            f'<span data-word="{escape(word)}" data-meaning="{escape(meaning or "?")}"></span>'
            for word, meaning in glosses
        )
        verse = f'<span class="line">{cells}<span class="stop">{escape(stops[index])}</span></span>'
        rows.append(f'<span class="glossed">{verse}<span class="glosses" lang="en">{words}</span></span>')
    return rows


def _format_reading(reading: Reading, tone: str) -> str:
    is_entering = tone == "oblique" and reading.tone_class == ENTERING_CLASS
    title = ", ".join(filter(None, (tone, reading.group, reading.gloss)))
    sign = _ENTERING_SIGN if is_entering else _SIGNS[tone]
    return f'title="{escape(title)}" data-pinyin="{escape(reading.pinyin)}" data-tone="{sign}"'


def _format_findings(heading: str, findings: Sequence[Finding]) -> str:
    items = "".join(f"<li>{escape(str(finding))}</li>" for finding in findings)
    return f'<p lang="en">{heading}</p><ul class="faults" lang="en">{items}</ul>' if findings else ""
