"""Score a finished run on the test sets, and make it the shipped model of its name, with those scores in its card."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.common import parser, read_pairs, report
from benchmarks.t5 import t5_small
from seq2seq_hf import Poet, Translator, evaluate_poet, evaluate_translator
from seq2seq_hf.metrics import score_translations
from seq2seq_hf.publish.repository import write_repository
from seq2seq_hf.store.facts import Facts, Peer
from seq2seq_hf.store.folder import SHIPPED, find_model
from seq2seq_hf.text.languages import language_name

TEST_SETS = {"tatoeba": "Tatoeba test set", "ted": "TED, IWSLT tst2013", "news": "WMT news test set"}


def test_files(name: str, data: Path) -> dict[str, list[Path]]:
    found = {title: sorted((data / corpus / name).glob("test.*")) for corpus, title in TEST_SETS.items()}
    return {title: files for title, files in found.items() if files}


def test_scores(folder: Path, name: str, data: Path) -> dict[str, dict[str, Any]]:
    if name == "poems-zh":
        return {"Tang and Song test poems": evaluate_poet(Poet.from_pretrained(folder), data / "poems/test.txt")}
    translator = Translator.from_pretrained(folder)
    return {
        title: {f"{source}-{to}": evaluate_translator(translator, files, to) for source, to in translator.directions}
        for title, files in test_files(name, data).items()
    }


def t5_scores(name: str, data: Path, python: Path, folder: Path) -> Peer:
    target, bleu = name.removeprefix("en-"), {}
    with t5_small(python, folder) as ask:
        for title, files in test_files(name, data).items():
            sources, references = map(list, zip(*read_pairs(*files), strict=True))
            bleu[title] = score_translations(ask(sources, 4, language_name(target))[1], references, target)["bleu"]
    return Peer(name="t5-small (60M parameters)", direction=name, bleu=bleu)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("name", help="such as en-de")
    arguments.add_argument("--run", type=Path, help="the run's folder; without it, the shipped model is scored again")
    arguments.add_argument("--t5", nargs=2, type=Path, metavar=("PYTHON", "FOLDER"), help="score t5-small as well")
    given = arguments.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, shipped = Path(scratch) / "run", Path(scratch) / "shipped"
        shutil.copytree(find_model(given.run or given.name), folder)
        facts = Facts.read(folder)
        facts.tests = test_scores(folder, given.name, given.data)
        facts.peer = t5_scores(given.name, given.data, *given.t5) if given.t5 else facts.peer
        facts.write(folder)
        write_repository(folder, shipped, given.name, with_code=False)
        shutil.rmtree(SHIPPED / given.name, ignore_errors=True)
        shutil.move(shipped, SHIPPED / given.name)
    for title, scores in facts.tests.items():
        report(title, **scores, t5_bleu=facts.peer and facts.peer.bleu[title])


if __name__ == "__main__":
    main()
