import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seq2seq_hf.data import Cleaning, Corpus, load_splits, loading
from seq2seq_hf.data.pairs import PackedPairs, ProgressLog
from seq2seq_hf.data.report import Pair
from seq2seq_hf.data.settings import CorpusNotes
from seq2seq_hf.data.splits import choose_dev, hash_sentences
from seq2seq_hf.errors import UserError
from tests.data.samples import EN_FR, EXAMPLE, PAIRS, example_pairs, tsv


def split(source, dev=None, **options):
    return load_splits([source], dev and [dev], EN_FR, **options)


def choose_dev_pairs(pairs, count, seed):
    return choose_dev(hash_sentences(PackedPairs("file", ProgressLog(), pairs), poems=False), count, seed).tolist()


@pytest.mark.parametrize(("dev_size", "rows"), [(None, 250), (100, 100), (0.1, 250), (0, 0)])
def test_dev_size(dev_size, rows):
    splits = split(EXAMPLE, dev_size=dev_size)
    assert (len(splits.train), len(splits.dev or ()), splits.report.kept) == (2500 - rows, rows, 2500)


def test_a_tiny_corpus_has_no_dev_set():
    splits = split(PAIRS)
    assert (len(splits.train), splits.dev) == (len(PAIRS), None)


@pytest.mark.parametrize("dev_size", [-1, 6, 1.0, 1.5])
def test_an_impossible_dev_size_is_refused(dev_size):
    with pytest.raises(UserError, match="does not fit 6 rows"):
        split(PAIRS, dev_size=dev_size)


def test_dev_set_does_not_depend_on_row_order():
    assert set(split(EXAMPLE).dev["source"]) == set(split(example_pairs()[::-1]).dev["source"])


def test_seed_reproduces_the_dev_set_of_format_1():
    dev = split(EXAMPLE, seed=1).dev
    assert (len(dev), dev["source"][:2]) == (25, ["The teacher is going to the bank today.", "The key is heavy."])


def test_dev_set_is_not_cut_from_synthetic_pairs(write):
    pairs = example_pairs()
    synthetic = write("synthetic.tsv", tsv((en, f"Alors, {fr}") for en, fr in pairs))
    splits = load_splits([Corpus(path=str(synthetic), origin="synthetic"), pairs[:300]], None, EN_FR)
    assert (set(splits.dev["corpus"]), len(splits.dev)) == ({1}, 30)
    assert set(splits.train["source"]).isdisjoint(splits.dev["source"])


@pytest.mark.parametrize("has_dev", [False, True])
def test_test_set_is_whole_and_shares_no_sentence(has_dev):
    pairs = example_pairs()
    test = [(en.upper(), fr) for en, fr in pairs[:500]] + [("Taxi!", "Taxi!")] * 2
    splits = split(pairs, pairs[450:550] if has_dev else None, test=[test])
    assert list(zip(splits.test["source"], splits.test["target"], strict=True)) == test
    assert set(splits.test["target"]).isdisjoint([*splits.train["target"], *splits.dev["target"]])
    assert splits.report.dropped["in the test set"] >= 500


def test_changing_weights_and_terms_reuses_the_cache(write, monkeypatch):
    files = [write("a.tsv", tsv(PAIRS)), write("b.tsv", tsv(PAIRS[:2]))]
    first = load_splits(files, None, EN_FR)
    monkeypatch.delattr(loading._Loader, "load")
    second = load_splits(files, None, EN_FR, notes=[CorpusNotes(weight=9, name="A"), CorpusNotes(weight=0.1)])
    assert (second.fingerprint, [corpus.weight for corpus in second.corpora]) == (first.fingerprint, [9, 0.1])


def test_terms_follow_their_file_in_any_order(write):
    files = [write("shop/a.tsv", tsv(PAIRS[:3])), write("b.tsv", tsv(PAIRS[3:]))]
    notes = [CorpusNotes(file="tang*", name="Tang"), CorpusNotes(file="shop/*.TSV", name="Shop", non_commercial=True)]
    for ordered_files in (files, files[::-1]):
        splits = load_splits(ordered_files, None, EN_FR, notes=notes)
        terms = {corpus.path: (corpus.name, corpus.non_commercial) for corpus in splits.corpora}
        assert terms == {str(files[0]): ("Shop", True), str(files[1]): (None, False)}
        assert "No corpus matches file: tang*" in str(splits.report)


def test_surplus_positional_terms_are_refused():
    with pytest.raises(UserError, match="2 entries without a file, for 1 corpora"):
        split(PAIRS, notes=[CorpusNotes(non_commercial=True), CorpusNotes()])


def test_example_corpus_is_described_as_model_written():
    assert [split(source).corpora[0].origin for source in ("example", EXAMPLE)] == ["model-written"] * 2


def test_progress_is_logged_in_whole_lines(monkeypatch, capsys):
    monkeypatch.setattr("seq2seq_hf.data.pairs.PROGRESS_INTERVAL_SECONDS", 0)
    split(PAIRS)
    output, log = capsys.readouterr()
    assert "Cleaning data in memory: 6 of 6 rows" in log.split("\n") and not output


def test_batch_size_does_not_change_the_result(write, monkeypatch):
    content = tsv([*example_pairs()[:300], *PAIRS, *PAIRS, ("Same.", "Same.")])
    expected = split(write("a.tsv", content))
    monkeypatch.setattr("seq2seq_hf.data.pairs.BATCH_ROWS", 7)
    splits = split(write("b.tsv", content))
    assert (splits.fingerprint, splits.report.dropped) == (expected.fingerprint, expected.report.dropped)


sentences = st.tuples(st.integers(0, 40), st.sampled_from(["word {}", "Word {}.", "WORD  {} !"]))


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    st.lists(st.tuples(sentences, sentences), min_size=1, max_size=30),
    st.integers(1, 10),
    st.none() | st.integers(0, 9),
)
def test_no_sentence_is_on_both_sides_however_it_is_spelled(rows, count, seed):
    pairs = [Pair(*(form.format(number) for number, form in row), "file", 1) for row in rows]
    marks = choose_dev_pairs(pairs, count, seed)
    sides = {False: set(), True: set()}
    for row, is_dev in zip(rows, marks, strict=True):
        sides[is_dev].update(number for number, _ in row)
    assert sides[False].isdisjoint(sides[True])
    assert sum(marks) <= count


def test_sentences_with_many_translations_are_not_favoured():
    pairs = [Pair(f"many {n // 5}", f"a {n}", "file", 1) for n in range(2000)]
    pairs += [Pair(f"one {n}", f"b {n}", "file", 1) for n in range(2000)]
    assert 150 < sum(choose_dev_pairs(pairs, 400, seed=None)[2000:]) < 250


def test_a_source_with_targets_in_both_scripts_is_in_one_split():
    pairs = [(f"This is my book {n}.", f"{text}{n}。") for n in range(20) for text in ("這是我的書", "这是我的书")]
    splits = load_splits([pairs], None, ("en", "zh"), dev_size=5, seed=0)
    assert (len(splits.train), len(splits.dev)) == (15, 5)
    assert set(splits.train["source"]).isdisjoint(splits.dev["source"])
    assert all(target.startswith("这是我的书") for target in [*splits.train["target"], *splits.dev["target"]])


def test_a_corpus_that_cannot_be_cut_says_so():
    splits = split([("Yes.", f"Oui {number}.") for number in range(15)], dev_size=3)
    assert splits.dev is None
    assert "0 rows, not 3" in str(splits.report)


def test_a_given_dev_set_is_kept_whole_and_leaves_training():
    dev = [("where is the CAFÉ", "Le café, c'est où ?"), ("Not one.", "Aucun."), ("Taxi!", "Taxi!")]
    splits = split(PAIRS, dev)
    assert splits.dev["source"][:] == [en for en, _ in dev]
    assert splits.train["source"][:] == [PAIRS[index][0] for index in (0, 2, 3, 4)]
    assert splits.report.dropped == {"in the dev set": 2}


def test_a_dev_set_that_is_the_training_set_is_refused():
    with pytest.raises(UserError, match="every training sentence"):
        split(PAIRS, PAIRS)


def test_the_cache_serves_until_the_file_is_edited(write, monkeypatch):
    path = write("a.tsv", tsv([*PAIRS, PAIRS[0]]))
    first = split(path)
    with monkeypatch.context() as patch:
        patch.delattr(loading._Loader, "load")
        again = split(path)
    assert (again.train.to_list(), again.report) == (first.train.to_list(), first.report)
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b"Aucun", b"Nulle"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "Nulle" in split(path).train["target"][:]


def test_the_fingerprint_follows_content_and_settings_but_not_paths(write):
    path = write("a.tsv", tsv(PAIRS))
    fingerprint = split(path).fingerprint
    assert split(write("elsewhere/b.tsv", tsv(PAIRS))).fingerprint == fingerprint
    others = [
        split(PAIRS[1:]),
        split(path, PAIRS[:1]),
        split(path, cleaning=Cleaning(max_words=50)),
    ]
    assert len({fingerprint, *(other.fingerprint for other in others)}) == 4


@pytest.mark.slow
def test_processes_agree_share_a_cache_and_import_little(tmp_path):
    script = f"""
import sys
from seq2seq_hf.data import load_splits
assert not {{"datasets", "pandas"}} & set(sys.modules)
print(load_splits([{str(EXAMPLE)!r}], None, ("en", "fr")).fingerprint)
assert not {{"torch", "transformers"}} & set(sys.modules)
"""
    environment = {**os.environ, "SEQ2SEQ_HF_CACHE": str(tmp_path / "shared"), "PYTHONHASHSEED": "random"}
    command = [sys.executable, "-c", script]
    processes = [subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    results = [(process.communicate()[0].strip(), process.returncode) for process in processes]
    assert results == [(split(EXAMPLE).fingerprint, 0)] * 2
