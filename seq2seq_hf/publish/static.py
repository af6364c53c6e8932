"""A static Space: the page in `web/`, ONNX Runtime Web, and each translator's graphs. It needs no server."""

import hashlib
import json
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from seq2seq_hf.errors import UserError
from seq2seq_hf.publish.graphs import DECODER, write_graphs
from seq2seq_hf.publish.web_text import build_constants_module, describe_text_rules
from seq2seq_hf.resources import PACKAGE
from seq2seq_hf.store.cache import cached
from seq2seq_hf.store.card import build_model_card
from seq2seq_hf.store.facts import Facts
from seq2seq_hf.store.folder import CARD, CURVES
from seq2seq_hf.store.loading import ModelData, read_model_data
from seq2seq_hf.text.languages import EXAMPLES, language_name
from seq2seq_hf.text.tokenizer import configure_for_plain_text, level_of
from seq2seq_hf.translation.direction import Direction
from seq2seq_hf.translation.onnx_backend import select_common_ids

WEB_DIRECTORY = PACKAGE / "web"
_RUNTIME = "onnxruntime.wasm"
_VENDOR_FILES = {  # from node_modules
    "onnxruntime.js": "onnxruntime-web/dist/ort.wasm.bundle.min.mjs",
    _RUNTIME: "onnxruntime-web/dist/ort-wasm-simd-threaded.wasm",
    "tokenizers.js": "@huggingface/tokenizers/dist/tokenizers.min.mjs",
}


def write_static_site(directory: Path, models: Mapping[str, Path]) -> None:
    """Write the page into `directory`, with `models`, which maps a name to a translator's directory."""
    entries = [_write_model(directory, index, name, path) for index, (name, path) in enumerate(models.items())]
    labels = [direction["label"] for entry in entries for direction in entry["directions"]]
    for name, entry in zip(models, entries, strict=True):
        for direction in entry["directions"]:
            direction["label"] += f" ({name})" if labels.count(direction["label"]) > 1 else ""
    write_page(directory)
    shutil.copytree(cached("web", "vendor", _download_libraries, code=("web/package-lock.json",)), directory / "vendor")
    page_files = [path.relative_to(directory).as_posix() for path in _find_page_files(directory)]
    manifest = {
        "models": entries,
        "runtime": _describe_file(directory, directory / "vendor" / _RUNTIME),
        "page_files": [*page_files, "manifest.js"],
        # The service worker imports the manifest, so with this hash it caches the page again after any change.
        "page_hash": hashlib.sha256(b"".join(map(Path.read_bytes, _find_page_files(directory)))).hexdigest(),
    }
    (directory / "manifest.js").write_text(f"export default {json.dumps(manifest, indent=2)};\n", encoding="utf-8")


def write_page(directory: Path) -> None:
    """Write the files that depend on no model and no library."""
    for path in _find_page_files(WEB_DIRECTORY):
        (target := directory / path.relative_to(WEB_DIRECTORY)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target)
    (directory / "text/constants.js").write_text(build_constants_module(), encoding="utf-8")


def _find_page_files(directory: Path) -> list[Path]:
    patterns = ("*.html", "*.css", "*.js", "text/*.js", "vendor/*.js")
    return sorted(path for pattern in patterns for path in directory.glob(pattern))


def _write_model(site_directory: Path, index: int, name: str, model_directory: Path) -> dict[str, Any]:
    """Write one translator, and return its entry in the manifest."""
    data, directory = read_model_data(model_directory, "translation"), site_directory / "models" / str(index)
    directions = Direction.all_of(data.config, data.tokenizer, data.tokenizer_config)
    descriptions = [_describe_direction(data, *item) for item in enumerate(directions)]
    write_graphs(data, directory, {one["decoder"]: one["common_ids"] for one in descriptions})
    # Without added tokens, a literal </s> is text.
    tokenizer = json.loads(configure_for_plain_text(data.tokenizer).to_str()) | {"added_tokens": []}
    content = {"tokenizer": tokenizer, "level": level_of(data.tokenizer), "directions": descriptions}
    text = json.dumps(content, ensure_ascii=False, separators=(",", ":"), default=np.ndarray.tolist)
    (directory / "model.json").write_text(text, encoding="utf-8")
    files = [_describe_file(site_directory, path) for path in sorted(directory.iterdir())]
    (directory / CARD).write_text(build_model_card(model_directory, name).text, encoding="utf-8")
    if (model_directory / CURVES).is_file():  # which the card shows
        shutil.copyfile(model_directory / CURVES, directory / CURVES)
    is_non_commercial = Facts.read(model_directory).is_non_commercial
    return {
        "files": files,
        "terms": f"The model {name} is for non-commercial use only." if is_non_commercial else "",
        "directions": [
            {
                "source": one.source,
                "target": one.target,
                "label": f"{language_name(one.source)} → {language_name(one.target)}",
                "example": EXAMPLES.get(one.source, [""])[0],
            }
            for one in directions
        ],
    }


def _describe_direction(data: ModelData, index: int, direction: Direction) -> dict[str, Any]:
    fields = ("start_id", "end_id", "unknown_id", "marker_ids", "control_ids", "number_flag_id")
    description = {name: getattr(direction, name) for name in fields}
    description |= {"pad_id": data.config["pad_token_id"], "rules": describe_text_rules(direction.rules)}
    if not (shortlist := data.shortlists.get(direction.target)):
        return description | {"decoder": DECODER, "common_ids": None}
    common_ids = select_common_ids(shortlist, direction)
    excluded_ids = {0, *common_ids.tolist()}
    rows = enumerate(shortlist.candidates.tolist())
    candidates = [sorted({token_id, *row} - excluded_ids) for token_id, row in rows]
    return description | {"decoder": f"decoder-{index}.onnx", "common_ids": common_ids, "candidates": candidates}


def _describe_file(site_directory: Path, path: Path) -> dict[str, Any]:
    content = path.read_bytes()
    url = f"{path.relative_to(site_directory).as_posix()}?{hashlib.sha256(content).hexdigest()[:16]}"
    return {"name": path.name, "url": url, "size": len(content)}


def _download_libraries(output_directory: Path) -> None:
    """Install the packages of `web/package-lock.json`, which has their hashes, and keep what the page needs."""
    if not (npm := shutil.which("npm")):
        raise UserError("A static Space bundles ONNX Runtime Web, which is fetched with npm. Install Node.js.")
    with tempfile.TemporaryDirectory() as staging_directory:
        for name in ("package.json", "package-lock.json"):
            shutil.copyfile(WEB_DIRECTORY / name, Path(staging_directory, name))
        command = [npm, "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        result = subprocess.run(command, cwd=staging_directory, capture_output=True, text=True, check=False)
        if result.returncode:
            raise UserError(f"npm could not fetch ONNX Runtime Web. Check the network.\n{result.stderr.strip()[:500]}")
        for name, source in _VENDOR_FILES.items():
            shutil.copyfile(Path(staging_directory, "node_modules", source), output_directory / name)
