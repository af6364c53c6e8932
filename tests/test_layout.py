"""The import direction that docs/architecture.md describes."""

import ast
import re

from tests.toys import ROOT

PACKAGE = ROOT / "seq2seq_hf"


def read_documented_order():
    section = (ROOT / "docs/architecture.md").read_text(encoding="utf-8").partition("## Code")[2]
    first_cells = re.findall(r"(?m)^\| ([^|]+) \|", section)
    return [name for cell in first_cells for name in re.findall(r"`(\w+)/`", cell) if name != "seq2seq_hf"]


def find_load_time_imports(node):
    """Yield the modules that importing a file imports: not those inside a function or under TYPE_CHECKING."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import):
            yield from (alias.name for alias in child.names)
        elif isinstance(child, ast.ImportFrom) and not child.level:
            yield from (f"{child.module}.{alias.name}" for alias in child.names)
        elif not isinstance(child, ast.FunctionDef) and "TYPE_CHECKING" not in ast.unparse(getattr(child, "test", [])):
            yield from find_load_time_imports(child)


def test_each_package_imports_only_from_those_listed_above_it():
    order = read_documented_order()
    violations = []
    for path in PACKAGE.glob("*/**/*.py"):
        package = path.relative_to(PACKAGE).parts[0]
        assert package in order, f"docs/architecture.md does not list {package}/"
        forbidden_prefixes = tuple(f"seq2seq_hf.{name}." for name in order[order.index(package) + 1 :])
        modules = find_load_time_imports(ast.parse(path.read_bytes()))
        violations += [f"{path.relative_to(ROOT)}: {name}" for name in modules if name.startswith(forbidden_prefixes)]
    assert violations == []
