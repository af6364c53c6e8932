"""Uploading to a repository on the Hub, after checking who can see it and whose files it holds."""

import json
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import httpx2
from huggingface_hub import CommitOperation, CommitOperationAdd, CommitOperationDelete, HfApi, RepoFile, get_token
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, RepositoryNotFoundError
from huggingface_hub.utils import validate_repo_id

from seq2seq_hf.errors import UserError
from seq2seq_hf.publish.manifest import MANIFEST, EditedCard, FileHashes, Manifest, write_manifest
from seq2seq_hf.store.folder import CARD

_LOG_IN = "Make a token with write access at https://huggingface.co/settings/tokens, then run `hf auth login`."
_UNAVAILABLE = "it is overloaded or down. Try again later."
_REMEDIES = {
    401: f"the token is not valid. {_LOG_IN}",
    402: "the account's plan does not allow it. Gradio Spaces and large private storage need a paid plan: see "
    "https://huggingface.co/pricing. `seq2seq-hf app` runs the same demo on a machine of your own.",
    403: f"the token has no permission to write there, or the storage is full. Check the name. {_LOG_IN}",
    404: "there is no such repository or revision. Check the names.",
    412: "the repository changed during the upload. Run this again.",
    429: "there were too many requests. Try again later.",
}
_XET_STATUS = re.compile(r"\(([45]\d\d) [A-Z]")  # Xet's errors give it only in their text, as "(403 Forbidden)"
# The Hub puts these in a new repository.
_GIT_ATTRIBUTES = ".gitattributes"
_SPACE_TEMPLATE = re.compile(rb"---\n.*?\n---\s+Check out the configuration reference at \S+\s*", re.DOTALL)


def check_repository_name(name: str) -> None:
    try:
        validate_repo_id(name)
    except HFValidationError:
        raise UserError(f"{name!r} is no name for a repository. Give one such as user/my-model.") from None


class Repository:
    """A model repository or a Space. Creating this object inspects it; only `upload` creates or changes it."""

    def __init__(
        self,
        name: str,
        repo_type: Literal["model", "space"],
        *,
        public: bool,
        overwrite: bool,
        token: str | None,
        revision: str | None = None,
    ) -> None:
        check_repository_name(name)
        if not (token := token or get_token()):
            raise UserError(f"You are not logged in to the Hub. {_LOG_IN}")
        self.name = name
        self._api, self._repo_type, self._revision = HfApi(token=token), repo_type, revision
        self._public, self._overwrite = public, overwrite
        self._commit: str | None = None
        """The commit that was inspected, or None if the repository does not exist."""
        self._manifest = Manifest()
        self._card: EditedCard | None = None
        self._own_files: set[str] = set()
        self._other_files: set[str] = set()
        with self._explain_errors():
            if "/" not in name:
                self.name = f"{self._api.whoami()['name']}/{name}"
            self._inspect()
        self._refuse_other_files(self._other_files - {*self._manifest.other_files})

    @property
    def url(self) -> str:
        return f"{self._api.endpoint}/{'spaces/' * (self._repo_type == 'space')}{self.name}"

    def upload(
        self, directory: Path, message: str, local_card: EditedCard | None = None, space_sdk: str | None = None
    ) -> str:
        """Commit `directory`, delete what an earlier upload wrote and this one does not, and return the URL."""
        paths = {file.relative_to(directory).as_posix() for file in directory.rglob("*") if file.is_file()}
        self._refuse_other_files(self._other_files & paths)
        write_manifest(directory, local_card, self._card, sorted(self._other_files - paths - {MANIFEST}))
        operations: list[CommitOperation] = [
            *(CommitOperationDelete(path, is_folder=False) for path in sorted(self._own_files - paths)),
            *(CommitOperationAdd(path, directory / path) for path in sorted({*paths, MANIFEST})),
        ]
        with self._explain_errors():
            if self._commit is None:  # fails, rather than upload unchecked, if it has been created since
                self._api.create_repo(
                    self.name, repo_type=self._repo_type, private=not self._public, space_sdk=space_sdk
                )
            self._api.create_commit(
                self.name,
                operations,
                commit_message=message,
                repo_type=self._repo_type,
                revision=self._revision,
                parent_commit=self._commit,
            )
        return self.url

    def _inspect(self) -> None:
        try:
            info = self._api.repo_info(self.name, repo_type=self._repo_type, revision=self._revision)
        except RepositoryNotFoundError:
            return
        if not (info.private or self._public):
            raise UserError(
                f"{self.name} is public, so everyone would see the upload. Pass --public to allow that, "
                f"give another name, or make it private at {self.url}/settings."
            )
        if info.private and self._public:  # making it public would also publish its history
            print(f"{self.name} was private before, and stays so. Change that at {self.url}/settings", file=sys.stderr)
        self._commit = info.sha
        entries = self._api.list_repo_tree(self.name, recursive=True, repo_type=self._repo_type, revision=info.sha)
        files = {entry.path: entry for entry in entries if isinstance(entry, RepoFile)}
        files.pop(_GIT_ATTRIBUTES, None)
        self._manifest = Manifest.parse(self._download(MANIFEST) if MANIFEST in files else None)
        if self._manifest.files:
            del files[MANIFEST]
        if CARD in files:
            content = self._download(CARD)
            if self._manifest.card_parts and not self._overwrite:
                self._card = EditedCard(content, self._manifest)
            if self._card or _SPACE_TEMPLATE.fullmatch(content):
                del files[CARD]
        self._own_files = {path for path, file in files.items() if self._is_as_written(file)}
        self._other_files = files.keys() - self._own_files

    def _is_as_written(self, file: RepoFile) -> bool:
        if not (hashes := self._manifest.files.get(file.path)):
            return False
        # A Xet V2 repository lists neither hash of a large file.
        listed_hash = file.lfs.sha256 if file.lfs else file.blob_id
        return listed_hash in hashes or FileHashes.compute(self._download(file.path)) == hashes

    def _download(self, path: str) -> bytes:
        with tempfile.TemporaryDirectory() as directory:
            file = self._api.hf_hub_download(
                self.name, path, repo_type=self._repo_type, revision=self._commit, local_dir=directory
            )
            return Path(file).read_bytes()

    def _refuse_other_files(self, paths: set[str]) -> None:
        if paths and not self._overwrite:
            names = ", ".join(sorted(paths)[:8]) + ", ..." * (len(paths) > 8)
            raise UserError(
                f"{self.name} holds files that were edited, or that seq2seq-hf has no record of writing: {names}. "
                f"Give another name, or pass --overwrite, which replaces {CARD} and any other file of the same name "
                "as an uploaded one, and leaves the rest."
            )

    @contextmanager
    def _explain_errors(self) -> Iterator[None]:
        try:
            yield
        except UserError:
            raise
        except json.JSONDecodeError as error:  # the client parses the answer to one request before checking its status
            raise UserError(f"The Hub answered with an error page: {_UNAVAILABLE}") from error
        except (httpx2.HTTPError, OSError, RuntimeError, ValueError) as error:
            raise UserError(self._describe_error(error)) from error

    def _describe_error(self, error: BaseException) -> str:
        if isinstance(error.__cause__, HfHubHTTPError) and not isinstance(error, ValueError):
            error = error.__cause__
        if isinstance(error, HfHubHTTPError):
            status, detail = error.response.status_code, error.server_message or "it gave no reason"
        elif match := _XET_STATUS.search(str(error)):
            status, detail = int(match[1]), str(error)
        elif isinstance(error, httpx2.TransportError | OSError):
            return f"Cannot reach the Hub ({error}). Check the network, and run this again."
        else:
            hint = " Check `license` in the model's metrics.json." if "license" in str(error) else ""
            return f"The upload to {self.name} failed: {error}{hint}"
        remedy = _REMEDIES.get(status) or (_UNAVAILABLE if status >= 500 else f"{detail.rstrip('.')}.")
        return f"The Hub refused {self.name} (HTTP {status}): {remedy}"
