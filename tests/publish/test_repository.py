"""What an upload refuses, keeps and deletes. The real client talks to the loopback mock from this process."""

import tempfile
from pathlib import Path

import pytest
from huggingface_hub import constants, get_session

from seq2seq_hf.errors import UserError
from seq2seq_hf.publish.hub import Repository
from seq2seq_hf.publish.manifest import EditedCard, write_manifest
from tests.hub_mock import HubMock, Reply

NAME = "someone/model"


def require_loopback(request):
    """The client derives its URLs on import. If it gains another, fail before the request is sent."""
    if request.url.host != "127.0.0.1":
        pytest.fail(f"{request.url} is not the mock")


@pytest.fixture
def hub(monkeypatch):
    with HubMock() as hub:
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(constants, "ENDPOINT", hub.url)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", hub.url + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setitem(get_session().event_hooks, "request", [require_loopback])
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        yield hub


def format_card(score):
    return f"---\nlicense: unknown\nbleu: {score}\n---\n\n# A\n\n## Scores\n\n{score}\n\n## Limits\n\nMany.\n".encode()


def upload(*paths, score=1, repo_type="model", public=False, overwrite=False, local_card=None):
    repository = Repository(NAME, repo_type, public=public, overwrite=overwrite, token="mock-token")
    with tempfile.TemporaryDirectory() as directory:
        for path, content in {"README.md": format_card(score), **dict.fromkeys(paths, b"ours %d" % score)}.items():
            (Path(directory) / path).parent.mkdir(exist_ok=True)
            (Path(directory) / path).write_bytes(content)
        sdk = "gradio" if repo_type == "space" else None
        return repository.upload(Path(directory), "Upload", local_card, space_sdk=sdk)


def create_repository(hub, files, kind="models", visibility="private"):
    hub.repos[kind, NAME], hub.created[kind, NAME] = dict(files), {"visibility": visibility}
    return hub.repos[kind, NAME]


def edit_card(files, old, new):
    assert old in files["README.md"]
    files["README.md"] = files["README.md"].replace(old, new)


@pytest.mark.parametrize("repo_type", ["model", "space"])
def test_public_repository_is_refused_before_any_upload(hub, repo_type):
    files = create_repository(hub, {}, f"{repo_type}s", "public")
    with pytest.raises(UserError, match=r"is public.*--public"):
        upload("config.json", repo_type=repo_type, overwrite=True)
    assert {method for method, _ in hub.requests} == {"GET"}
    upload("config.json", repo_type=repo_type, public=True)
    assert "config.json" in files


def test_unrelated_files_are_refused_and_survive_an_overwrite(hub):
    other_files = {"app.py": b"theirs", "README.md": b"theirs", "models/a.bin": b"theirs"}
    files = create_repository(hub, other_files, "spaces")
    with pytest.raises(UserError, match=r"README\.md, app\.py, models/a\.bin.*--overwrite"):
        upload("app.py", repo_type="space")
    assert files == other_files
    upload("app.py", "models/b.bin", repo_type="space", overwrite=True)
    upload("app.py", repo_type="space", score=2)
    assert (files["app.py"], files["models/a.bin"], "models/b.bin" in files) == (b"ours 2", b"theirs", False)
    with pytest.raises(UserError, match=r"models/a\.bin"):
        upload("models/a.bin", repo_type="space")


@pytest.mark.parametrize("path", ["app.py", "model.safetensors", "added.txt"])
def test_file_edited_on_the_hub_is_neither_replaced_nor_deleted(hub, path):
    upload("app.py", "model.safetensors")
    files = hub.repos["models", NAME]
    files[path] = b"edited"
    with pytest.raises(UserError, match=f"writing: {path}. "):
        upload("app.py", "model.safetensors")
    upload(overwrite=True)
    assert files.keys() - {".gitattributes", "README.md", "seq2seq-hf.json"} == {path}


def test_card_edits_survive_while_other_parts_are_updated(hub):
    upload()
    files = hub.repos["models", NAME]
    edit_card(files, b"unknown", b"mit")
    edit_card(files, b"## Limits\n\nMany.", b"## Thanks\n\nTo all.")
    for score in (2, 3):
        upload(score=score)
        expected = format_card(score).replace(b"unknown", b"mit").replace(b"Limits\n\nMany.", b"Thanks\n\nTo all.")
        assert files["README.md"] == expected
    upload(overwrite=True)
    assert files["README.md"] == format_card(1)


def test_local_card_edits_are_uploaded_unless_they_conflict(hub, tmp_path):
    (tmp_path / "README.md").write_bytes(format_card(1))
    write_manifest(tmp_path)
    for text in (b"Few.", b"Some."):
        (tmp_path / "README.md").write_bytes(format_card(1).replace(b"Many.", text).replace(b"\n", b"\r\n"))
        upload(score=2, local_card=EditedCard.read(tmp_path))
        assert hub.repos["models", NAME]["README.md"] == format_card(2).replace(b"Many.", text)
    edit_card(hub.repos["models", NAME], b"Some.", b"None.")
    with pytest.raises(UserError, match="edited both here and on the Hub, in ## Limits"):
        upload(local_card=EditedCard.read(tmp_path))


def test_failed_first_upload_can_be_repeated(hub):
    hub.failures["/api/validate-yaml"] = [Reply(b"<html>Down</html>", 503, {"Content-Type": "text/html"})]
    with pytest.raises(UserError, match="overloaded or down"):
        upload(repo_type="space")
    assert upload(repo_type="space") == f"{hub.url}/spaces/{NAME}"
    assert hub.created["spaces", NAME]["visibility"] == "private"


@pytest.mark.parametrize("exists", [False, True])
def test_change_after_the_inspection_stops_the_upload(hub, tmp_path, exists):
    if exists:
        create_repository(hub, {})
    repository = Repository(NAME, "model", public=False, overwrite=False, token="mock-token")
    files = create_repository(hub, {"README.md": b"theirs"})
    (tmp_path / "README.md").write_bytes(format_card(1))
    with pytest.raises(UserError, match="HTTP 412" if exists else "HTTP 409"):
        repository.upload(tmp_path, "Upload")
    assert files == {"README.md": b"theirs"}


@pytest.mark.parametrize(
    ("status", "remedy"), [(401, "not valid"), (402, "paid plan"), (403, "write access"), (503, "Try again later")]
)
def test_refusal_names_its_remedy(hub, status, remedy):
    hub.refusal = status
    with pytest.raises(UserError, match=remedy):
        upload(repo_type="space")
