"""The text path's patterns and tables as JavaScript, so that `web/text/` repeats none of them."""

import json
from dataclasses import asdict
from typing import Any

import regex

from seq2seq_hf.text import numbers, processing, profile, sentences, spans, typography
from seq2seq_hf.translation import loops, segments

_MODULES = (loops, numbers, processing, profile, segments, sentences, spans, typography)
_SCRIPT_PROPERTY = regex.compile(r"(?<=\\p\{)(?=[A-Z][a-z]{2,}\})")  # \p{Han}


def build_constants_module() -> str:
    """Return `text/constants.js`: one object for each module, with its constants by name, public or private."""
    lines = ["// Generated from the Python modules of the same names."]
    for module in _MODULES:
        # Sorted, so that a compiled `_NAME` replaces its source `NAME`.
        names = sorted(name for name in vars(module) if name.isupper() and name != "TYPE_CHECKING")
        constants = {name.lstrip("_"): getattr(module, name) for name in names}
        lines.append(f"export const {module.__name__.rpartition('.')[2]} = {_convert_value(constants)};")
    return "\n".join(lines) + "\n"


def describe_text_rules(rules: processing.TextRules) -> dict[str, Any]:
    """Return the argument of `createRules` in `web/text/processing.js`."""
    source, target = rules.source.language, rules.target.language
    return {
        "source": asdict(rules.source),
        "target": asdict(rules.target),
        "span_pattern": _convert_pattern(spans.build_span_pattern(source, target).pattern),
        "uncut_pattern": _convert_pattern(sentences.build_uncut_pattern(source).pattern),
    }


def _convert_value(value: Any) -> str:
    match value:
        case regex.Pattern():
            return f'new RegExp({_convert_value(value.pattern)}, "gu")'
        case dict():
            keys = (",".join(key) if isinstance(key, tuple) else str(key) for key in value)
            entries = (
                f"{json.dumps(key)}: {_convert_value(item)}" for key, item in zip(keys, value.values(), strict=True)
            )
            return f"{{{', '.join(entries)}}}"
        case list() | tuple():
            return f"[{', '.join(map(_convert_value, value))}]"
        case _:
            return json.dumps(_convert_pattern(value) if isinstance(value, str) else value)


def _convert_pattern(pattern: str) -> str:
    """JavaScript's `\\d` is ASCII, it names scripts in full, and `findSuffix` stands in for the reverse flag."""
    for old, new in ((r"\d", r"\p{Nd}"), (r"\D", r"\P{Nd}"), (r"\"", '"'), ("(?r)", "")):
        pattern = pattern.replace(old, new)
    return _SCRIPT_PROPERTY.sub("Script=", pattern)
