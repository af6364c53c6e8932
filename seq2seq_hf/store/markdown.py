"""Writing Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

_MARKUP = re.compile(r"[\\`*_\[\]<>|&#!~$]")


def escape_markdown(text: str) -> str:
    """Return `text` on one line, with its markup characters escaped."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def format_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return a table without its empty columns, or an empty string if there are no rows."""
    columns = [column for column in zip(header, *rows, strict=True) if any(column[1:])]
    lines = [f"| {' | '.join(map(escape_markdown, row))} |" for row in zip(*columns, strict=True)]
    return "\n".join([lines[0], "|---" * len(columns) + "|", *lines[1:]]) if lines else ""


def join_blocks(*blocks: str | None) -> str:
    return "\n\n".join(filter(None, blocks))
