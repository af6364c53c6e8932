"""Label-smoothed cross-entropy from the decoder's features, over the whole vocabulary or a sample of it."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from seq2seq_hf.model.pretrained import IGNORED_LABEL

_MAX_CPU_LOGITS = 2**22  # for each chunk; a larger tensor exceeds the cache and is page-faulted in at every step


def round_up_to_bucket(size: int) -> int:
    """Return the next of 1, 2, ..., 16, 18, ..., 32, 36, ...: eight sizes an octave, for 4% mean padding."""
    step = 1 << max(size.bit_length() - 4, 0)
    return -(-size // step) * step


def sample_vocabulary(
    labels: np.ndarray, token_counts: np.ndarray, negative_count: int, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """Return the sorted ids in `labels` and about `negative_count` others, with their importance weights.

    Return nothing if that would be most of the vocabulary. After Jean et al. (2015); sampling frequent tokens more
    often lowers the estimate's variance.
    """
    proposal = np.sqrt(token_counts + 0.05 * token_counts.mean() + 1)
    proposal[labels] = 0
    if not negative_count or 2 * negative_count > np.count_nonzero(proposal):
        return {}
    probabilities = np.minimum(negative_count * proposal / proposal.sum(), 1).astype(np.float32)
    probabilities[labels] = 1
    ids = np.flatnonzero(rng.random(len(probabilities)) < probabilities)
    padding = (0, round_up_to_bucket(len(ids)) - len(ids))  # copies of the last id, with weight 0
    return {"softmax_ids": np.pad(ids, padding, "edge"), "softmax_weights": np.pad(1 / probabilities[ids], padding)}


def compute_summed_loss(
    features: Tensor,
    labels: Tensor,
    head: nn.Linear,
    smoothing: float,
    softmax_ids: Tensor | None = None,
    softmax_weights: Tensor | None = None,
) -> Tensor:
    """Return the loss of `features` `(batch, target, embedding)`, summed over the positions that have a label."""
    features, labels = features.flatten(0, 1), labels.flatten()
    if features.is_cpu:  # skip most padding; on an accelerator, counting it would stall the device
        is_padding = labels == IGNORED_LABEL
        positions = is_padding.argsort(stable=True)[: round_up_to_bucket(max(int((~is_padding).sum()), 1))]
        features, labels = features.index_select(0, positions), labels[positions]
    mask, labels = labels != IGNORED_LABEL, labels.clamp(min=0)
    weight: Tensor = head.weight
    bias: Tensor = head.bias
    uniform = bias.new_full(bias.shape, 1 / len(bias))
    if softmax_ids is not None and softmax_weights is not None:
        uniform, labels = softmax_weights / len(bias), torch.searchsorted(softmax_ids, labels)
        weight, bias = weight.index_select(0, softmax_ids), bias[softmax_ids] + softmax_weights.log()
    # Each chunk allocates its own weight gradient, so chunks of fewer rows than this would waste memory.
    row_count = max(_MAX_CPU_LOGITS // len(bias) if features.is_cpu else len(labels), 4 * features.shape[1])
    chunks = zip(features.split(row_count), labels.split(row_count), mask.split(row_count), strict=True)
    return torch.stack([_SoftmaxLoss.apply(weight, bias, *chunk, uniform, smoothing) for chunk in chunks]).sum()


class _SoftmaxLoss(torch.autograd.Function):
    """Computes the gradient in the forward pass: autograd would read the logits five more times.

    The value is the plain cross-entropy, so its exponential is a perplexity. Smoothing affects only the gradient.
    """

    @staticmethod
    def forward(
        ctx: Any,
        weight: Tensor,
        bias: Tensor,
        features: Tensor,
        labels: Tensor,
        mask: Tensor,
        uniform: Tensor,
        smoothing: float,
    ) -> Tensor:
        rows = torch.arange(len(labels), device=labels.device)
        errors = nn.functional.linear(features, weight, bias).softmax(dim=-1, dtype=torch.float32)  # (tokens, vocab)
        loss = -(errors[rows, labels].clamp(min=1e-30).log() * mask).sum()
        if any(ctx.needs_input_grad):
            errors.sub_(smoothing * uniform)
            errors[rows, labels] -= 1 - smoothing
            errors.mul_(mask[:, None].to(errors))
            ctx.save_for_backward(errors.T @ features.float(), errors.sum(dim=0), errors @ weight)
        return loss

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        return *(scale * gradient.float() for gradient in ctx.saved_tensors), None, None, None, None
