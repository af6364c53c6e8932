import io
import json
import os
import subprocess
import sys

import pyarrow
import pyarrow.parquet
import pytest
import yaml

from seq2seq_hf.data import Corpus, downloads
from seq2seq_hf.data.hub import expand_short_name
from seq2seq_hf.errors import UserError
from tests.data.samples import PAIRS, read, tsv
from tests.hub_mock import HubMock, Reply

LOAD = """
import json, sys
from seq2seq_hf.data import Corpus, downloads, hub, load_corpora
from seq2seq_hf.errors import UserError
downloads.RETRY_DELAYS_SECONDS, hub.MAX_DOWNLOAD_BYTES = (0, 0), 10_000
for corpus, languages in json.loads(sys.argv[1]):
    try:
        data = load_corpora([Corpus(**corpus)], languages)
        print(json.dumps({"pairs": [pair[:2] for pair in data.pairs[0]], **data.corpora[0].model_dump()}))
    except UserError as error:
        print(json.dumps(str(error)))
assert "torch" not in sys.modules
"""


@pytest.fixture
def hub(monkeypatch):
    monkeypatch.setattr(downloads, "RETRY_DELAYS_SECONDS", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HubMock() as hub:
        yield hub


def load_in_new_process(hub, home, *requests):
    environment = {**os.environ, **hub.environment, "HF_HOME": str(home)}
    command = [sys.executable, "-c", LOAD, json.dumps(requests)]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def repository(configs):
    """Laid out as `push_to_hub` does it: a folder of Parquet shards for each config, listed in the card."""
    card = [{"config_name": name, "data_files": [{"split": "train", "path": f"{name}/train-*"}]} for name in configs]
    files = {"README.md": f"---\n{yaml.dump({'configs': card})}---\n".encode()}
    for name, records in configs.items():
        for number, shard in enumerate(filter(None, [records[:2], records[2:]])):
            stream = io.BytesIO()
            pyarrow.parquet.write_table(pyarrow.Table.from_pylist(shard), stream)
            files[f"{name}/train-0000{number}-of-00002.parquet"] = stream.getvalue()
    return files


def test_a_url_is_fetched_again_when_it_changes_and_serves_offline(hub):
    url = f"{hub.url}/my pairs.tsv?download=1"
    hub.pages["/my pairs.tsv"] = Reply(tsv(PAIRS[:2]).encode(), headers={"ETag": "one"})
    assert read(url) == PAIRS[:2]
    hub.pages["/my pairs.tsv"].body = b"not read while the ETag is the same"
    assert read(url) == PAIRS[:2]
    hub.pages["/my pairs.tsv"] = Reply(tsv(PAIRS).encode())
    assert read(url) == PAIRS
    hub.stop()
    assert read(url) == PAIRS
    with pytest.raises(UserError, match=r"Cannot reach .*--data FILE"):
        read(f"{hub.url}/other.tsv")


@pytest.mark.parametrize("status", [429, 503])
def test_overloaded_server_is_retried_or_replaced_by_the_cached_copy(hub, status):
    hub.pages["/a.tsv"] = Reply(tsv(PAIRS).encode())
    hub.failures["/a.tsv"] = [Reply(status=status)] * 5
    with pytest.raises(UserError, match=f"answered {status}"):
        read(f"{hub.url}/a.tsv")
    assert read(f"{hub.url}/a.tsv") == PAIRS
    hub.pages["/a.tsv"] = Reply(status=status)
    assert read(f"{hub.url}/a.tsv") == PAIRS


@pytest.mark.parametrize(
    ("code", "config"), [("tl", "en-tl"), ("no", "en-no"), ("fra", "en-fr"), ("pt_BR", "en-pt-br")]
)
def test_short_name_asks_for_the_code_as_given(code, config):
    assert expand_short_name(Corpus(path="ted"), ("en", code)).config == config


@pytest.mark.slow
def test_hub_scripts_revisions_limits_and_overload(hub, tmp_path):
    records = [{"translation": {"en": en, "fr": fr}} for en, fr in PAIRS]
    shards = [content for name, content in repository({"a": records}).items() if name.endswith(".parquet")]
    hub.repos = {
        ("datasets", "owner/script"): {"script.py": b"raise SystemExit"},
        ("datasets", "owner/unconverted"): {"unconverted.py": b"raise SystemExit"},
        ("datasets", "owner/table"): {"train.csv": b"en,fr\nNew.,Nouveau.\n"},
        ("datasets", "owner/large"): {"train-0.parquet": shards[0], "train-1.parquet": bytes(20_000)},
    }
    hub.revisions = {
        ("datasets", "owner/script", "refs/convert/parquet"): {
            "talks-en-de/train/0000.parquet": b"",
            "talks-fr-en/train/0000.parquet": shards[0],
            "talks-fr-en/train/0001.parquet": shards[1],
        },
        ("datasets", "owner/table", "v1"): {"train.csv": b"en,fr\nOld.,Ancien.\n"},
    }
    hub.failures["/api/datasets/owner/script"] = [Reply(status=429)]
    corpora = [{"path": f"owner/{name}"} for name in ("script", "table@v1", "unconverted", "table@v2", "large")]
    requests = [(corpus, ["en", "fr"]) for corpus in [{"path": "owner/large", "max_pairs": 2}, *corpora]]
    limited, script, old, *errors = load_in_new_process(hub, tmp_path, *requests)
    assert (script["pairs"], old["pairs"]) == (list(map(list, PAIRS)), [["Old.", "Ancien."]])
    assert limited["pairs"] == script["pairs"][:2]
    for error, message in zip(errors, ["built by a script", "no revision v2", "max_pairs"], strict=True):
        assert message in error
    assert not [path for method, path in hub.requests if method == "GET" and path.endswith("train-1.parquet")]
    hub.failures["/api/datasets/owner/script"] = [Reply(status=503)] * 9
    assert load_in_new_process(hub, tmp_path, requests[1]) == [script]


def test_two_urls_can_be_aligned(hub):
    hub.pages = {"/a.en": Reply(b"One.\n"), "/a.fr": Reply(b"Un.\n")}
    assert read(f"{hub.url}/a.fr", f"{hub.url}/a.en") == [("One.", "Un.")]


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Reply(status=404), "answered 404"),
        (Reply(b"<html>", headers={"Content-Type": "text/html"}), "is a web page"),
        (Reply(b"a\tb\n", headers={"Content-Length": "100"}), "broke off"),
        (Reply(headers={"Content-Length": str(2**31)}), "holds more than"),
    ],
)
def test_a_bad_download_is_explained_and_not_kept(hub, cache, reply, message):
    hub.pages["/a.tsv"] = reply
    with pytest.raises(UserError, match=message):
        read(f"{hub.url}/a.tsv")
    assert not list(cache.rglob("a.tsv"))


def test_a_short_name_needs_english():
    with pytest.raises(UserError, match="pairs English with one other language"):
        read("tatoeba", languages=("fr", "de"))


@pytest.mark.slow
def test_hub_data_sets_load_and_then_serve_offline(hub, tmp_path):
    flat = [{"english": en, "non_english": fr} for en, fr in PAIRS]
    nested = [{"translation": {"en": en, "fr": fr}} for en, fr in PAIRS]
    chinese = [{"english": "A book.", "non_english": "一本书。"}]
    hub.repos = {
        ("datasets", "sentence-transformers/parallel-sentences-tatoeba"): repository(
            {"en-de": flat[:1], "en-fr": flat}
        ),
        ("datasets", "sentence-transformers/parallel-sentences-talks"): repository({"en-zh-cn": chinese}),
        ("datasets", "owner/books"): repository({"other": nested[:1], "fr-en": nested}),
        ("datasets", "owner/table"): {"train.csv": b"en,fr\nNone,Aucun\n007,sept\n"},
    }
    tatoeba = ({"path": "tatoeba", "weight": 2}, ["fr", "en"])
    short, ted, books, other, table, *errors = load_in_new_process(
        hub,
        tmp_path,
        tatoeba,
        ({"path": "ted"}, ["en", "zh"]),
        *(({"path": f"owner/{name}"}, ["en", "fr"]) for name in ["books", "books:other", "table", "absent"]),
        ({"path": "tatoeba"}, ["en", "is"]),
        ({"path": "owner/books", "split": "test"}, ["en", "fr"]),
    )
    assert short["pairs"] == [[fr, en] for en, fr in PAIRS]
    assert (short["name"], short["config"], short["weight"]) == ("Tatoeba", "en-fr", 2)
    assert ted["pairs"] == [["A book.", "一本书。"]] and "non-commercial" in ted["terms"]
    assert (books["pairs"], other["pairs"]) == ([list(pair) for pair in PAIRS], [list(PAIRS[0])])
    assert table["pairs"] == [["None", "Aucun"], ["007", "sept"]]
    for error, message in zip(errors, ["neither a file nor", "no config en-is", "no split test"], strict=True):
        assert message in error

    hub.stop()
    cached, unreachable = load_in_new_process(hub, tmp_path, tatoeba, ({"path": "ted"}, ["en", "de"]))
    assert cached == short
    assert "Cannot reach the Hub" in unreachable and "--data FILE" in unreachable
