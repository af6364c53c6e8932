"""A loopback stand-in for the Hugging Face Hub, for the real client libraries to talk to.

They read their settings on import, so run them in a new process with `hub.environment`.
"""

import base64
import hashlib
import json
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self
from urllib.parse import unquote, urlsplit

import yaml

_REVISION = r"(?P<revision>refs/convert/parquet|[^/]+)"
_GIT_ATTRIBUTES = b"*.safetensors filter=lfs diff=lfs merge=lfs -text\n"
_SPACE_CARD = b"Check out the configuration reference at https://huggingface.co/docs/hub/spaces-config-reference\n"
_REPO = r"(?P<repo>[^/]+/[^/]+)"
_API = rf"/api/(?P<kind>models|datasets|spaces)/{_REPO}"


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)

    @classmethod
    def json(cls, value: object) -> Self:
        return cls(json.dumps(value).encode(), headers={"Content-Type": "application/json"})

    @classmethod
    def missing(cls, code: str) -> Self:
        return cls(status=404, headers={"X-Error-Code": code})


class HubMock:
    def __init__(self) -> None:
        self.repos: dict[tuple[str, str], dict[str, bytes]] = {}
        """("datasets", "owner/name") -> path -> content."""
        self.revisions: dict[tuple[str, str, str], dict[str, bytes]] = {}
        """The same for branches and tags other than main."""
        self.failures: dict[str, list[Reply]] = {}
        """By the end of a path: replies that are each given once, before the normal one."""
        self.pages: dict[str, Reply] = {}
        """Plain URLs, by path."""
        self.created: dict[tuple[str, str], dict] = {}
        """What each repository was asked for with."""
        self.refusal: int | None = None
        """The status with which to refuse any new repository."""
        self.large_file_mode = "regular"
        """With `lfs`, the client asks for a Xet token. Xet storage itself is not imitated."""
        self.requests: list[tuple[str, str]] = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _handler_for(self))
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def stop(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    @property
    def environment(self) -> dict[str, str]:
        """Variables that send a process's Hub traffic here, and nowhere else."""
        return {
            "HF_ENDPOINT": self.url,
            "HF_HUB_OFFLINE": "0",
            "HF_DATASETS_OFFLINE": "0",
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
            "HF_TOKEN": "mock-token",
            "no_proxy": "127.0.0.1",
        }

    def routes(self) -> list[tuple[str, str, Callable[..., Reply]]]:
        """Method, path pattern and answer. An answer is given the request's body and the pattern's groups."""
        return [
            ("GET", rf"{_API}(?:/revision/{_REVISION})?", self._info),
            ("GET", rf"{_API}/tree/{_REVISION}/?(?P<folder>.*)", self._tree),
            ("GET", rf"/(?:(?P<kind>datasets|spaces)/)?{_REPO}/resolve/{_REVISION}/(?P<path>.+)", self._file),
            ("GET", "/api/whoami-v2", lambda body: Reply.json({"name": "someone", "type": "user"})),
            ("POST", "/api/validate-yaml", lambda body: Reply.json({})),
            ("POST", "/api/repos/create", self._create),
            ("POST", rf"{_API}/preupload/[^/]+", self._preupload),
            ("POST", rf"{_API}/commit/{_REVISION}", self._commit),
        ]

    def answer(self, method: str, path: str, body: bytes) -> Reply:
        self.requests.append((method, path))
        for suffix, replies in self.failures.items():
            if path.endswith(suffix) and replies:
                return replies.pop()
        for route_method, pattern, route in self.routes():
            if route_method == method.replace("HEAD", "GET") and (match := re.fullmatch(pattern, path)):
                return route(body, **match.groupdict())
        return self.pages.get(path, Reply(status=404))

    def _get_files(self, kind: str, repo: str, revision: str | None) -> dict[str, bytes] | Reply:
        """Return the files at a branch, tag or commit, or the error."""
        if (kind, repo) not in self.repos:
            return Reply.missing("RepoNotFound")
        branches = {key[2]: files for key, files in self.revisions.items() if key[:2] == (kind, repo)}
        branches["main"] = self.repos[kind, repo]
        branches |= {_hash_commit(files): files for files in branches.values()}
        return branches.get(revision or "main", Reply.missing("RevisionNotFound"))

    def _create(self, body: bytes) -> Reply:
        asked = json.loads(body)
        kind, repo = f"{asked.get('type') or 'model'}s", f"{asked.get('organization') or 'someone'}/{asked['name']}"
        reply = Reply.json({"url": f"{self.url}/{kind}/{repo}".replace("/models/", "/")})
        if (kind, repo) in self.repos or self.refusal:
            reply.status = 409 if (kind, repo) in self.repos else self.refusal
        else:
            card = {"README.md": b"---\nsdk: gradio\n---\n\n" + _SPACE_CARD} if kind == "spaces" else {}
            self.repos[kind, repo], self.created[kind, repo] = {".gitattributes": _GIT_ATTRIBUTES, **card}, asked
        return reply

    def _preupload(self, body: bytes, kind: str, repo: str) -> Reply:
        paths = [file["path"] for file in json.loads(body)["files"]]
        modes = {path: self.large_file_mode if path.endswith(".safetensors") else "regular" for path in paths}
        return Reply.json(
            {"files": [{"path": path, "uploadMode": modes[path], "shouldIgnore": False} for path in paths]}
        )

    def _commit(self, body: bytes, kind: str, repo: str, revision: str) -> Reply:
        if isinstance(files := self._get_files(kind, repo, revision), Reply):
            return files
        for change in map(json.loads, body.splitlines()):
            if change["key"] == "header" and change["value"].get("parentCommit") not in (None, _hash_commit(files)):
                return Reply(status=412)
            if change["key"] == "file":
                files[change["value"]["path"]] = base64.b64decode(change["value"]["content"])
            elif change["key"] == "deletedFile":
                del files[change["value"]["path"]]
        commit, prefix = _hash_commit(files), "" if kind == "models" else f"{kind}/"
        return Reply.json({"commitUrl": f"{self.url}/{prefix}{repo}/commit/{commit}", "commitOid": commit})

    def _info(self, body: bytes, kind: str, repo: str, revision: str | None) -> Reply:
        if isinstance(files := self._get_files(kind, repo, revision), Reply):
            return files
        readme = files.get("README.md", b"")
        card = next(yaml.safe_load_all(readme)) if readme.startswith(b"---") else None
        siblings = [{"rfilename": path} for path in files]
        info = {"id": repo, "sha": _hash_commit(files), "cardData": card, "siblings": siblings}
        return Reply.json(info | {"private": self.created.get((kind, repo), {}).get("visibility") == "private"})

    def _tree(self, body: bytes, kind: str, repo: str, revision: str, folder: str) -> Reply:
        if isinstance(files := self._get_files(kind, repo, revision), Reply):
            return files
        paths = [path for path in files if path.startswith(f"{folder}/" if folder else "")]
        folders = sorted({path.rpartition("/")[0] for path in paths} - {"", folder})
        entries = [{"type": "directory", "path": path, "oid": "0"} for path in folders]
        entries += [{"type": "file", "path": path, **_describe_blob(path, files[path])} for path in paths]
        return Reply.json(entries) if entries or not folder else Reply.missing("EntryNotFound")

    def _file(self, body: bytes, kind: str | None, repo: str, revision: str, path: str) -> Reply:
        if isinstance(files := self._get_files(kind or "models", repo, revision), Reply):
            return files
        if path not in files:
            return Reply.missing("EntryNotFound")
        return Reply(files[path], headers={"ETag": _hash_blob(files[path]), "X-Repo-Commit": _hash_commit(files)})


def _describe_blob(path: str, content: bytes) -> dict:
    """The `oid` of a large file is that of its pointer; only `lfs` has a hash of its content."""
    if not path.endswith(".safetensors"):
        return {"size": len(content), "oid": _hash_blob(content)}
    lfs = {"oid": hashlib.sha256(content).hexdigest(), "size": len(content), "pointerSize": 130}
    return {"size": len(content), "oid": _hash_blob(lfs["oid"].encode()), "lfs": lfs}


def _hash_blob(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()


def _hash_commit(files: dict[str, bytes]) -> str:
    return _hash_blob(b"".join(path.encode() + content for path, content in sorted(files.items())))


def _handler_for(hub: HubMock) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def respond(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            reply = hub.answer(self.command, unquote(urlsplit(self.path).path), body)
            self.send_response(reply.status)
            for name, value in {"Content-Length": str(len(reply.body)), **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(reply.body)

        do_GET = do_HEAD = do_POST = do_PUT = respond

        def log_message(self, format: str, *arguments: object) -> None:
            """Requests are kept in `hub.requests` instead."""

    return Handler
