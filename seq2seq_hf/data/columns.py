"""The one step that picks two columns from the rows of any format."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from seq2seq_hf.data.languages import find_generic_sides, find_sides, is_language, names_no_language
from seq2seq_hf.data.poem_text import split_title
from seq2seq_hf.data.report import IssueCounter, Pair, Report
from seq2seq_hf.data.settings import Languages
from seq2seq_hf.data.table import SAMPLE_ROWS, FormattedValue, Row, Table
from seq2seq_hf.errors import UserError

type Columns = Sequence[str | int]
type Positions = tuple[int | None, int]
"""Where the source and the target are. Only a poem's title can be missing."""

_HEADER_SEARCH_ROWS = 20
_POEM_COLUMNS = (
    ["title", "rhythmic", "标题", "標題", "题目", "題目", "诗名", "詩名", "词牌", "詞牌"],
    ["text", "paragraphs", "content", "poem", "内容", "內容", "正文", "诗句", "詩句"],
)
_ID = re.compile(r"\s*([A-Za-z_.-]*+\d[\w./:-]*+)?\s*", re.ASCII)  # or a score, or a date
_ATTRIBUTION = re.compile(r"\s*CC-BY.*")
_NAME = re.compile(r".{,9}")  # shorter than a couplet
_LABEL = re.compile(r"([A-Za-z][\w ]*)?", re.ASCII)
_IDENTIFIER = re.compile(r"[a-z][a-z\d_]*")
_MIN_ROWS_PER_LABEL = 20
_LABEL_SEARCH_ROWS = 10_000
_HOW_TO_PICK = "Pick two with --columns, by name or by number (--columns 1,2)."
_INDEX_LABELS = {"", "id", "index", "#"}


def pick_sheets(
    sheets: list[Table], languages: Languages | None, columns: Columns | None, report: Report
) -> list[Table]:
    """Each sheet whose header names the columns or, with none such, the longest: the rest tend to be notes."""
    if len(sheets) < 2:
        return sheets
    rows = [list(sheet.rows) for sheet in sheets]
    picked = [index for index, some in enumerate(rows) if _find_header_index(some, languages, columns) is not None]
    picked = picked or [max(range(len(rows)), key=lambda index: len(rows[index]))]
    for index, sheet in enumerate(sheets):
        if index not in picked and _get_modal_width(rows[index]) > 1:
            report.warnings.append(f"{sheet.name} was not read. To use several sheets, give each a header.")
    return [replace(sheets[index], rows=iter(rows[index])) for index in picked]


def pick_pairs(table: Table, languages: Languages | None, columns: Columns | None, report: Report) -> Iterator[Pair]:
    if table.has_fixed_sides:
        yield from (Pair(source.strip(), target.strip(), table.name, line) for line, (source, target) in table.rows)
        return
    sample = list(islice(table.rows, SAMPLE_ROWS))
    if not sample:
        return
    header, body = _split_header(table, sample, languages, columns)
    width = max(len(header[1]) if header else 0, _get_modal_width(body))
    positions = _find_positions(table.name, header, body, width, languages, columns)
    above = [line for line, cells in sample[: -len(body) - 1] if sum(map(bool, cells)) > 1]
    for line in above if len(above) > 1 else ():  # one such row is a title
        report.drop("above the header", table.name, line)
    pairs = _convert_rows(table, header, chain(body, table.rows), width, positions, report)
    if languages and width > 2 and not columns:
        first_pairs = list(islice(pairs, _LABEL_SEARCH_ROWS))
        _refuse_labels(first_pairs, table.name)
        yield from first_pairs
    yield from pairs


def _convert_rows(
    table: Table, header: Row | None, rows: Iterable[Row], width: int, positions: Positions, report: Report
) -> Iterator[Pair]:
    source, target = positions
    last_position, overfull = max(source or 0, target), IssueCounter()
    for line, cells in rows:
        if header and cells == header[1] and table.header is None:
            report.drop("repeated header", table.name, line)
        elif len(cells) <= last_position:
            report.drop("too few columns", table.name, line)
        elif (is_overfull := len(cells) > width and any(map(str.strip, cells[width:]))) and (
            header or not table.ragged
        ):
            report.drop("too many columns", table.name, line)
        elif isinstance(cells[target], FormattedValue) or (
            source is not None and isinstance(cells[source], FormattedValue)
        ):
            report.drop("a date or formatted value, not text", table.name, line)
        else:
            if is_overfull and not _ATTRIBUTION.match(cells[width]):
                overfull.add(table.name, line)
            first, second = "" if source is None else cells[source], cells[target]
            if source is None and not header:
                first, second = split_title(second)
            yield Pair(first.strip(), second.strip(), table.name, line)
    if overfull.count:
        report.warnings.append(f"Rows with a further column, which was ignored: {overfull}. Is a tab in a sentence?")


def _refuse_labels(pairs: list[Pair], name: str) -> None:
    """A column that says the same in most rows holds a label, such as where each pair came from."""
    sample = pairs[:: len(pairs) // SAMPLE_ROWS + 1]
    few, many = sorted(({pair.source for pair in sample}, {pair.target for pair in sample}), key=len)
    if few and len(many) >= _MIN_ROWS_PER_LABEL * len(few):
        raise UserError(
            f"{name}: a column that seemed to hold sentences mostly repeats labels such as {min(few)[:40]!r}. "
            f"{_HOW_TO_PICK}"
        )


def _find_header_index(rows: list[Row], languages: Languages | None, columns: Columns | None) -> int | None:
    """Which of the first rows names the expected columns."""
    names = [column for column in columns or () if isinstance(column, str)]
    for index, (_, cells) in enumerate(rows[:_HEADER_SEARCH_ROWS]):
        sources, targets = _find_named_sides(cells, languages, columns if len(names) == 2 else None)
        names_both = targets and sources != targets and (sources or not languages)
        if (names_both and not _repeats_a_language(rows, targets[0])) or any(_find(cells, n) for n in names):
            return index
    return None


def _repeats_a_language(rows: list[Row], position: int) -> bool:
    """Whether a column gives the language in every row, as in the Tatoeba Challenge's `eng`, `fra`, text, text."""
    cells = [cells[position] for _, cells in rows if len(cells) > position]
    return len(cells) > 1 and len(set(cells)) == 1 and is_language(cells[0])


def _split_header(
    table: Table, sample: list[Row], languages: Languages | None, columns: Columns | None
) -> tuple[Row | None, list[Row]]:
    """The header, if there is one, and the rows below it. What stands above a header is a title."""
    if table.header is not None:
        return (sample[0][0], table.header), sample
    if (index := _find_header_index(sample, languages, columns)) is not None:
        return sample[index], sample[index + 1 :]
    if len(sample) > 1 and not table.ragged and ",".join(sample[0][1]) in ("0,1", ",0,1"):  # pandas, with no names
        return None, sample[1:]
    top, names = sample[:_HEADER_SEARCH_ROWS], any(isinstance(column, str) for column in columns or ())
    first = next((index for index, (_, cells) in enumerate(top) if sum(bool(c.strip()) for c in cells) > 1), 0)
    if names or (not columns and _looks_like_header(table, sample[first][1], sample[first + 1 :], languages)):
        return sample[first], sample[first + 1 :]
    return None, sample


def _looks_like_header(table: Table, cells: list[str], below: list[Row], languages: Languages | None) -> bool:
    """Whether a row that does not name both sides is a header even so: `en,de`, or `foo,bar` above sentences."""
    labels = {cell.strip() for cell in cells}
    named = [cells[position] for side in _find_named_sides(cells, languages, None) for position in side]
    if len(named) == 1 and (is_language(named[0]) or "translation" in map(str.lower, labels)):
        return True
    # "No" and "Non" are codes too, of Norwegian and Old Norse.
    if not named and sum(is_language(label) for label in labels if re.fullmatch("[a-z]{2}|.{4,}", label)) > 1:
        return True
    sentences = sum(any(cell.strip().endswith(tuple(".?!。？！")) for cell in row) for _, row in below)
    # Spreadsheets usually have a header. Tab-separated text usually has none, so it takes more to suspect one.
    is_plausible = not table.ragged or any(map(_IDENTIFIER.fullmatch, labels))
    return is_plausible and all(map(_LABEL.fullmatch, labels)) and 2 * sentences > len(below)


def _find_named_sides(
    cells: list[str], languages: Languages | None, columns: Columns | None
) -> tuple[list[int], list[int]]:
    """The columns that may be the source, and those that may be the target, if `cells` is a header."""
    if columns:
        return _find(cells, columns[0]), _find(cells, columns[1])
    if languages:
        sides = find_sides(cells, languages)
        return sides if any(sides) else find_generic_sides(cells)
    labels = [cell.removesuffix("[]") for cell in cells]  # a poem may be a list of lines
    titles, texts = ([position for name in names for position in _find(labels, name)][:1] for names in _POEM_COLUMNS)
    return titles, texts


def _find(cells: list[str], column: str | int) -> list[int]:
    if isinstance(column, int):
        return [column - 1] if 1 <= column <= len(cells) else []
    name = column.strip().casefold()
    return [position for position, cell in enumerate(cells) if cell.strip().casefold() == name]


def _find_positions(
    name: str, header: Row | None, body: list[Row], width: int, languages: Languages | None, columns: Columns | None
) -> Positions:
    if header is None and not columns:
        return _find_text_columns(name, body, width, languages)
    line, labels = header or (body[0][0], [str(number + 1) for number in range(width)])
    sources, targets = _find_named_sides(labels, languages, columns)
    if not columns and not languages and targets:
        return next(iter(sources), None), targets[0]
    if not columns and languages and len(named := sources + targets) == 1:  # such as `english` and `non_english`
        rest = [p for p, label in enumerate(labels) if p not in named and label.strip().lower() not in _INDEX_LABELS]
        if len(rest) == 1 and names_no_language(labels[rest[0]]):
            sources, targets = sources or rest, targets or rest
    if len(sources) == len(targets) == 1 and sources != targets:
        return sources[0], targets[0]
    expected_columns = columns or languages or ("title", "text")
    matches, missing = (
        (targets, expected_columns[1]) if len(sources) == 1 or not languages else (sources, expected_columns[0])
    )
    raise UserError(
        f"{name}, line {line}: {'no separate' if matches else 'no'} column for {missing!r} among "
        f"{', '.join(label.strip()[:40] for label in labels[:20])}. {_HOW_TO_PICK}"
    )


def _find_text_columns(name: str, body: list[Row], width: int, languages: Languages | None) -> Positions:
    """Anki's attributions are skipped, and so are ids and language codes, which Tatoeba puts before a sentence."""
    rows = [cells for _, cells in body if len(cells) >= width]

    def is_mostly(pattern: re.Pattern[str], position: int) -> bool:
        return 2 * sum(bool(pattern.fullmatch(cells[position])) for cells in rows) > len(rows)

    usable = [position for position in range(width) if not is_mostly(_ATTRIBUTION, position)]
    texts = [
        position for position in usable if not is_mostly(_ID, position) and not _repeats_a_language(body, position)
    ]
    if not languages:  # an author or a dynasty may stand between title and text
        texts[1:] = [position for position in texts[1:] if not is_mostly(_NAME, position)] or texts[1:]
    for positions in (texts, usable):
        if len(positions) >= 2:
            return positions[0], positions[1]
    if not languages:
        return None, 0
    raise UserError(
        f"{name}, line {body[0][0]}: only one column. Put a tab between each sentence and its translation, "
        f"or pass two aligned files, named like data.{languages[0]} and data.{languages[1]}."
    )


def _get_modal_width(rows: list[Row]) -> int:
    """The commonest number of cells. Rows of one cell count only if they are the great majority."""
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    return min(widths, key=lambda width: (-widths[width], width)) if 4 * widths.total() > len(rows) else 1
