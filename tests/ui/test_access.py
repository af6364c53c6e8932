"""A demo with training on, as requests through a proxy or a tunnel reach it."""

import httpx2
import pytest
from starlette.requests import HTTPConnection

from seq2seq_hf.ui import launch
from seq2seq_hf.ui.access import LOCAL_ONLY_MESSAGE, is_local_request

REMOTE_HEADERS = [
    {"host": "demo.example.com"},
    {"host": "localhost.example.com:7860"},
    {"host": "192.0.2.7:7860"},
    {"host": "[::1"},
    {"x-forwarded-for": "192.0.2.7"},
    {"x-forwarded-for": "127.0.0.1"},
    {"x-forwarded-proto": "https"},
    {"forwarded": "for=192.0.2.7"},
    {"x-real-ip": "192.0.2.7"},
    {"cf-connecting-ip": "192.0.2.7"},
    {"via": "1.1 proxy"},
    {"origin": "https://demo.example.com"},
    {"origin": "null"},
    {"referer": "https://demo.example.com/"},
]


def build_request(headers, client="127.0.0.1", http_version="1.1"):
    raw_headers = [(name.encode(), value.encode()) for name, value in ({"host": "localhost:7860"} | headers).items()]
    return HTTPConnection({"type": "http", "headers": raw_headers, "client": (client, 1), "http_version": http_version})


@pytest.fixture(scope="module")
def demo():
    demo = launch(["en-fr"], prevent_thread_lock=True, quiet=True)
    yield demo
    demo.close()


@pytest.mark.parametrize("host", ["localhost:7860", "LOCALHOST", "127.0.0.1:7860", "[::1]:7860"])
def test_loopback_request_is_local(host):
    assert is_local_request(build_request({"host": host, "origin": f"http://{host}"}))


@pytest.mark.parametrize("headers", REMOTE_HEADERS, ids=str)
def test_forwarded_request_is_not_local(headers):
    assert not is_local_request(build_request(headers))


def test_remote_client_and_bare_nginx_are_not_local():
    assert not is_local_request(build_request({}, client="192.0.2.7"))
    assert not is_local_request(build_request({}, http_version="1.0"))
    assert not is_local_request(None)


def call_event(demo, index, headers):
    body = {"fn_index": index, "data": [None] * len(demo.fns[index].inputs), "session_hash": f"session{index}"}
    with httpx2.Client(base_url=f"{demo.local_url}gradio_api", headers=headers, timeout=60) as client:
        client.post("/queue/join", json=body).raise_for_status()
        with client.stream("GET", "/queue/data", params={"session_hash": body["session_hash"]}) as response:
            return next(line for line in response.iter_lines() if "process_completed" in line)


def test_training_events_refuse_forwarded_requests(demo):
    events = {
        event.fn.__name__: index
        for index, event in demo.fns.items()
        if getattr(event.fn, "__module__", "").endswith(("train_tab", "runs_panel"))
    }
    del events["delete_uploads"]  # it runs when any page closes, and affects only that page's files
    assert {"start_training", "create_archive", "publish_model", "poll_job"} <= events.keys()
    for index in events.values():
        assert LOCAL_ONLY_MESSAGE in call_event(demo, index, {"x-forwarded-for": "192.0.2.7"})
    assert '"success":true' in call_event(demo, events["stop_training"], {})


def test_file_routes_refuse_forwarded_requests(demo):
    url, files, headers = f"{demo.local_url}gradio_api", {"files": ("pairs.tsv", b"a\tb")}, {"host": "demo.example.com"}
    assert httpx2.post(f"{url}/upload", files=files, headers=headers).status_code == 403
    (path,) = httpx2.post(f"{url}/upload", files=files).json()
    assert httpx2.get(f"{url}/file={path}").content == b"a\tb"
    assert httpx2.get(f"{url}/file={path}", headers=headers).status_code == 403
