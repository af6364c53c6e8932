"""Which target tokens are worth scoring for a source, and the file that keeps that beside a model.

Scoring the whole vocabulary is most of the cost of decoding, yet a sentence needs only the common tokens and the
likely translations of its own. A model without the file is only slower.
"""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

from seq2seq_hf.store.folder import SHORTLISTS
from seq2seq_hf.store.weights import Weights, get_head_name


@dataclass(frozen=True)
class Shortlist:
    common: np.ndarray
    """The tokens that any sentence may need."""
    candidates: np.ndarray
    """`(vocabulary, most)`: for each source token, its likely translations, padded with zeros."""


def save_shortlists(shortlists: dict[str, Shortlist], weights: Weights, directory: Path) -> None:
    """Save `shortlists`, which are by target language, with a hash of the stored `weights`."""
    arrays: dict[str, np.ndarray] = {}
    for language, shortlist in shortlists.items():
        filled = shortlist.candidates > 0
        parts = {"common": shortlist.common, "counts": filled.sum(axis=1), "tokens": shortlist.candidates[filled]}
        arrays |= {f"{language}/{name}": part.astype(np.min_scalar_type(len(filled))) for name, part in parts.items()}
    if arrays:
        save_file(arrays, directory / SHORTLISTS, {"weights": _hash_weights(weights)})


def load_shortlists(weights: Weights, directory: Path) -> dict[str, Shortlist]:
    """There are none for weights that were trained further since: those may have learned words that the lists lack."""
    if not (directory / SHORTLISTS).is_file():
        return {}
    shortlists = {}
    with safe_open(directory / SHORTLISTS, "numpy") as file:
        names = file.keys() if file.metadata()["weights"] == _hash_weights(weights) else []
        for language in {name.rpartition("/")[0] for name in names}:
            common, counts, tokens = (file.get_tensor(f"{language}/{name}") for name in ("common", "counts", "tokens"))
            candidates = np.zeros((len(counts), counts.max()), np.int32)
            candidates[np.arange(counts.max()) < counts[:, None]] = tokens
            shortlists[language] = Shortlist(common, candidates)
    return shortlists


def _hash_weights(weights: Weights) -> str:
    head = weights[get_head_name(weights)]
    return hashlib.sha256(head if head.dtype == np.int8 else head.astype(np.float16, copy=False)).hexdigest()
