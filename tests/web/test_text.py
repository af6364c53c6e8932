"""The page's text path, run in Node.js, against Python's."""

import json
import random
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from seq2seq_hf.publish.static import WEB_DIRECTORY, write_page
from seq2seq_hf.publish.web_text import describe_text_rules
from seq2seq_hf.text.profile import LengthLimits
from seq2seq_hf.text.spans import MARKERS, NUMBER_FLAG
from seq2seq_hf.translation.loops import get_forbidden_ngram_size, remove_repeated_ngrams
from tests.text.factories import ALPHABET, create_rules, translate_with
from tests.toys import ROOT

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js on PATH")
CASES = json.loads((ROOT / "tests/text/span_cases.json").read_bytes())
PAIRS = sorted({f"{case['source']}-{case['target']}" for case in CASES})
WORDS = "the window The Window STREET IS Zoë Łukasik λόγος Haus Stadthaus Mr. No. ﬂower l’eau it's 4. 2nd 這是 我的书"
SYMBOLS = '( ) [ ] " “ ” « » , ; . ! ? 。 ， … ** <b> \n \t \u200b 🙂 👍🏽 - • million 万 kg € % p.m. 7 1,5 2.50'
FRAGMENTS = f"{WORDS} {SYMBOLS}".split(" ")


def create_prose_rules(pair):
    """Return rules that also capitalize, tell names, simplify Chinese and split long sentences."""
    rules, profiles = create_rules(*pair.split("-"), words="the window street is Haus", names="inner"), []
    for profile in (rules.source, rules.target):
        script = {"traditional": "這", "simplified": "这"} if profile.language == "zh" else {"capitalizes": True}
        typography = replace(profile.typography, **script)
        profiles.append(replace(profile, typography=typography, lengths=LengthLimits(long_tokens=10)))
    return replace(rules, source=profiles[0], target=profiles[1])


def run_javascript(directory, jobs, rules=()):
    write_page(directory)
    for source in (WEB_DIRECTORY / "package.json", Path(__file__).with_name("run_text_path.js")):
        shutil.copy(source, directory)
    descriptions = {pair: describe_text_rules(pair_rules) for pair, pair_rules in dict(rules).items()}
    request = json.dumps({"rules": descriptions, "tokens": ALPHABET, "jobs": jobs})
    result = subprocess.run(
        ["node", directory / "run_text_path.js"], input=request, capture_output=True, encoding="utf-8"
    )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def record_translation(text, rules, rng):
    """Translate with a model that mostly copies, but drops and invents words. Return its inputs and outputs too."""
    inputs, outputs = [], []

    def run_model(model_input):
        words = [word for word in model_input.split() if rng.random() < 0.9]
        words.insert(rng.randrange(len(words) + 1), rng.choice(["", "", "(", "“", "wort", NUMBER_FLAG, *MARKERS[:2]]))
        inputs.append(model_input)
        outputs.append(" ".join(words))
        return outputs[-1]

    return inputs, outputs, translate_with(run_model, text, rules)


def test_the_shared_table_of_spans(tmp_path):
    jobs = [("findCopies", f"{case['source']}-{case['target']}", case["text"]) for case in CASES]
    rules = {pair: create_rules(*pair.split("-")) for pair in PAIRS}
    assert run_javascript(tmp_path, jobs, rules) == [case["copies"] for case in CASES]


def test_random_texts_give_the_same_model_inputs_and_translations(tmp_path):
    rng, rules, jobs, expected = random.Random(0), {pair: create_prose_rules(pair) for pair in PAIRS}, [], []
    for _ in range(1000):
        fragments = [*rng.choices(FRAGMENTS, k=rng.randrange(12)), *rng.choice(CASES)["text"].split()]
        if rng.random() < 0.5:
            rng.shuffle(fragments)
        pair, text = rng.choice(PAIRS), "".join(part + rng.choice(["", " ", " ", " "]) for part in fragments)
        inputs, outputs, translation = record_translation(text, rules[pair], rng)
        jobs.append(("translate", pair, text, outputs))
        expected.append([inputs, translation])
    results = zip(jobs, run_javascript(tmp_path, jobs, rules), expected, strict=True)
    assert [result for result in results if result[1] != result[2]] == []


def test_loops_are_found_and_removed_alike(tmp_path):
    rng = random.Random(0)
    pairs = [[" ".join(rng.choices("a B b c d 妈".split(), k=rng.randrange(1, 12))) for _ in "st"] for _ in range(300)]  # noqa: SIM905
    expected = [[get_forbidden_ngram_size(*pair), remove_repeated_ngrams(*pair)] for pair in pairs]
    assert run_javascript(tmp_path, [("findLoop", *pair) for pair in pairs]) == expected


def test_a_wrapped_sentence_is_joined_and_a_list_is_not(tmp_path):
    jobs = [("unwrapLines", "Title\nI want to go\nto the station.\n\napples\npears")]
    assert run_javascript(tmp_path, jobs) == ["Title\nI want to go to the station.\n\napples\npears"]
