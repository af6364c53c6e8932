import json
import re
import subprocess
from pathlib import Path

import gradio as gr
import httpx2
import pytest
from gradio_client import handle_file
from gradio_client.exceptions import AppError

from seq2seq_hf import Translator
from seq2seq_hf.ui import launch
from tests.toys import ROOT


def read_manual_example(language, demo):
    (code,) = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/demo.md").read_text(encoding="utf-8"), re.DOTALL)
    return code.replace("http://127.0.0.1:7860", demo.local_url.rstrip("/"))


def test_api_needs_only_the_text(client, shipped):
    assert client.predict(text="Where is my coat?", api_name="/translate")[0] == shipped.translate("Where is my coat?")
    assert re.fullmatch(r"(.{7}，.{7}。\n?){2}", client.predict(api_name="/poem")[0])
    assert list(client.view_api(return_format="dict")["named_endpoints"]) == ["/translate", "/poem"]


def test_manual_python_example_runs(demo):
    setup, *calls = read_manual_example("python", demo).split("\nclient.")
    exec(setup, names := {})
    assert calls and all(eval(f"client.{call}", names) for call in calls)


def test_manual_curl_example_runs(demo, shipped):
    output = subprocess.check_output(["sh", "-c", read_manual_example("sh", demo)], encoding="utf-8")
    assert json.loads(output.partition("event: complete\ndata: ")[2])[0] == shipped.translate("The train is late.")


def test_arguments_reach_the_translator(client, shipped):
    options = {"temperature": 2, "top_k": 20, "top_p": 1}
    text, html = client.predict("Il pleut.", "French → English", "Sampling", seed="7", api_name="/translate", **options)
    assert text == shipped.translate("Il pleut.", "en", seed=7, **options)
    assert "Seed 7" in html
    text, _ = client.predict("<p>Un chat.</p>", "fr-de", format="html", glossary="chat,Mieze", api_name="/translate")
    assert text == Translator.from_pretrained("fr-de").translate(
        "<p>Un chat.</p>", format="html", glossary={"chat": "Mieze"}
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"text": None}, "Type something"),
        ({"text": "  "}, "Type something"),
        ({"text": "a" * 5002}, "5,002 characters, and the limit is 5,000"),
        ({"text": {"secret": 1}}, "must be a string"),
        ({"strategy": "Sampling", "seed": "lucky"}, "seed is"),
        ({"strategy": ["secret"]}, "Choose a strategy"),
        ({"direction": "/etc/secret"}, "Choose the languages"),
        ({"beams": 9}, "at most 8"),
        ({"beams": "secret"}, "must be a number"),
        ({"length_penalty": "secret"}, "length_penalty is"),
        ({"format": "docx"}, "not supported"),
        ({"glossary": "a,b,secret"}, "more than two columns"),
    ],
)
def test_bad_input_is_an_error_and_is_not_logged(client, arguments, message, capfd):
    with pytest.raises(AppError, match=message):
        client.predict(api_name="/translate", **{"text": "Hi"} | arguments)
    assert "secret" not in "".join(capfd.readouterr())


def test_glossary_is_never_read_as_a_path(client, tmp_path):
    (tmp_path / "terms.csv").write_text("cat,secret")
    assert "secret" not in client.predict("A cat.", glossary=str(tmp_path / "terms.csv"), api_name="/translate")[0]


def test_server_keeps_nothing_of_a_request(demo, client):
    for _ in range(3):
        client.predict(text="My private diary.", api_name="/translate")
    sessions = demo.state_holder.session_data.values()
    assert sessions and not any("diary" in str(session.config_values) for session in sessions)
    assert len(demo._queue.event_analytics) <= 1
    assert demo._queue.cached_event_analytics_summary == {"functions": {}}


def test_file_url_is_not_fetched(demo, client):
    with pytest.raises(AppError, match="Type something"):
        client.predict(text=handle_file(f"{demo.local_url}config"), api_name="/translate")


def test_oversized_request_and_any_upload_are_refused(demo):
    url = f"{demo.local_url}gradio_api"
    assert httpx2.post(f"{url}/queue/join", json={"data": ["a" * 33_000_000], "fn_index": 0}).status_code == 413
    assert httpx2.post(f"{url}/upload", files={"files": ("a.txt", b"a")}).status_code == 403


def test_markup_in_the_text_is_escaped(client):
    text, html = client.predict("I wrote <script>alert(1)</script> here.", api_name="/translate")
    assert "<script>" in text
    assert "<script>" not in html


@pytest.mark.parametrize(
    ("options", "variables", "has_training"),
    [
        ({}, {}, True),
        ({"share": True}, {}, False),
        ({"server_name": "0.0.0.0"}, {}, False),
        ({}, {"GRADIO_SERVER_NAME": "0.0.0.0"}, False),
        ({}, {"GRADIO_SHARE": "True"}, False),
        ({}, {"GRADIO_ROOT_PATH": "/demo"}, False),
        ({}, {"SPACE_ID": "someone/demo"}, False),
    ],
)
def test_public_demo_has_no_training_event(options, variables, has_training, monkeypatch):
    monkeypatch.setattr(gr.Blocks, "launch", lambda *_, **__: None)  # so nothing listens, and no link is made
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    directory = ROOT / "seq2seq_hf/pretrained/en-fr"
    demo = launch([directory], **options)
    assert any("TrainTab" in getattr(event.fn, "__qualname__", "") for event in demo.fns.values()) == has_training
    assert str(Path(directory).parent) not in str(demo.get_config_file())
