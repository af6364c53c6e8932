"""How well a poem model predicts poems."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch

from seq2seq_hf.model import RnnForCausalLM
from seq2seq_hf.padding import padded
from seq2seq_hf.poetry.tokens import PoemTokens

_BATCH_TOKENS = 2048


class Surprise(NamedTuple):
    """Sums over some poems, in nats."""

    of_characters: float
    characters: int
    unknown: int
    of_tokens: float
    """Punctuation and the end mark included."""
    tokens: int

    @property
    def perplexity(self) -> float:
        """For each Chinese character. One that the vocabulary lacks counts as `<unk>`."""
        return math.exp(self.of_characters / max(self.characters, 1))


@torch.inference_mode()
def surprise(model: RnnForCausalLM, tokens: PoemTokens, poems: Sequence[tuple[str, str]]) -> Surprise:
    """`poems` are titles and texts as the model reads them. A title is given to the model and not scored."""
    model.eval()
    rows = sorted(
        ([tokens.prompt(title), [*tokens.encode(text), tokens.end]] for title, text in poems),
        key=_length,
    )
    losses, labels = [torch.zeros(0)], [torch.zeros(0, dtype=torch.long)]
    while rows:
        batch = [rows.pop() for _ in range(min(_BATCH_TOKENS // _length(rows[-1]) + 1, len(rows)))]
        ids = padded([prompt + text for prompt, text in batch], tokens.pad).to(model.device)
        scored = padded([[False] * len(prompt) + [True] * len(text) for prompt, text in batch], False)[:, 1:]
        logits = model.lm_head(model(ids[:, :-1], return_features=True).features[scored])
        labels.append(ids[:, 1:][scored].cpu())
        losses.append(torch.nn.functional.cross_entropy(logits.float(), ids[:, 1:][scored], reduction="none").cpu())
    loss, label = torch.cat(losses).double(), torch.cat(labels)
    is_character = torch.isin(label, torch.tensor([*tokens.characters, tokens.unknown]))
    unknown = int((label == tokens.unknown).sum())
    return Surprise(float(loss[is_character].sum()), int(is_character.sum()), unknown, float(loss.sum()), len(loss))


def _length(row: list[list[int]]) -> int:
    return sum(map(len, row))
