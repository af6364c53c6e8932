"""Files that the repository keeps beside the package, and a wheel inside it."""

from pathlib import Path

PACKAGE = Path(__file__).parent


def bundled(name: str) -> Path:
    return (PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent) / name


def example_corpus() -> Path:
    return bundled("examples") / "en-fr.tsv"
