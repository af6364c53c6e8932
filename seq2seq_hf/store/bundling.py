"""Copying the pipeline, and each module of this package that it imports, beside a model.

transformers loads a repository's code only from flat siblings, so `seq2seq_hf/text/spans.py` becomes `text_spans.py`.
Nothing changes in a module but its imports.
"""

import ast
import functools
from pathlib import Path

from seq2seq_hf.resources import PACKAGE

PIPELINE = "pipeline.py"
_PREFIX = f"{PACKAGE.name}."
_FUTURE_IMPORT = "from __future__ import annotations\n"  # a repository's users may have an older Python


def bundle_pipeline(model_directory: Path) -> None:
    for name, source in collect_modules().items():
        (model_directory / name).write_text(source, encoding="utf-8")


@functools.cache
def collect_modules() -> dict[str, str]:
    """Return the source of each file, by name."""
    sources, pending = {}, [f"{_PREFIX}model.pipeline"]
    while pending:
        module = pending.pop()
        if (name := f"{_flatten_name(module)}.py") not in sources:
            path = PACKAGE.parent.joinpath(*module.split(".")).with_suffix(".py")
            sources[name], imported = _rewrite_imports(path.read_text(encoding="utf-8"))
            pending += imported
    return sources


def _rewrite_imports(source: str) -> tuple[str, list[str]]:
    """Return the new source, and the modules of this package that it imports at its top level."""
    tree, lines, imported = ast.parse(source), source.splitlines(keepends=True), []
    for node in ast.walk(tree):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        first, last, indent = node.lineno - 1, node.end_lineno or node.lineno, " " * node.col_offset
        if indent:
            # The pipeline does not run a late import, and transformers requires any that is outside a `try`.
            body = "".join(f"    {line}" for line in lines[first:last])
            lines[first:last] = [
                f"{indent}try:\n{body}{indent}finally:\n{indent}    pass\n",
                *[""] * (last - first - 1),
            ]
        elif isinstance(node, ast.ImportFrom) and node.module and node.module.startswith(_PREFIX):
            lines[first] = lines[first].replace(node.module, f".{_flatten_name(node.module)}")
            imported.append(node.module)
    if _FUTURE_IMPORT not in lines:
        lines.insert((tree.body[0].end_lineno or 0) if ast.get_docstring(tree) else 0, f"\n{_FUTURE_IMPORT}")
    return "".join(lines), imported


def _flatten_name(module: str) -> str:
    return module.removeprefix(_PREFIX).removeprefix("model.").replace(".", "_")
