import ast
import importlib.metadata
import re
import sys
import tomllib

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.toys import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def parse_requirements(lines):
    return {canonicalize_name(requirement.name): requirement for requirement in map(Requirement, lines)}


def find_imported_modules():
    for file in (ROOT / "seq2seq_hf").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_every_import_is_declared():
    extras = [line for lines in PROJECT.get("optional-dependencies", {}).values() for line in lines]
    declared = {*parse_requirements([*PROJECT["dependencies"], *extras]), "pydantic-core"}  # which pydantic pins
    distributions = importlib.metadata.packages_distributions()
    modules = set(find_imported_modules()) - sys.stdlib_module_names - {"seq2seq_hf"}
    undeclared = [
        name for name in modules if declared.isdisjoint(map(canonicalize_name, distributions.get(name, [name])))
    ]
    assert undeclared == []


def test_every_dependency_is_pinned_within_its_range():
    pins = re.findall(r"(?m)^([\w-]+)==(\S+)", (ROOT / "requirements.txt").read_text(encoding="utf-8"))
    versions = {canonicalize_name(name): version for name, version in pins}
    for name, requirement in parse_requirements(PROJECT["dependencies"]).items():
        assert versions[name] in requirement.specifier, name
