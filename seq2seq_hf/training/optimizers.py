"""The optimizers that a recipe can name."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from seq2seq_hf.training.initialization import is_indexed_by_token
from seq2seq_hf.training.plan import Plan

_COVARIANCE_DECAY = 0.95
_REFRESH_STEPS = 20


def build_optimizer(model: nn.Module, plan: Plan) -> torch.optim.Optimizer:
    rate, decay, factor = plan.learning_rate, plan.weight_decay, plan.embedding_rate_factor
    embeddings: list[nn.Parameter] = []
    matrices: list[nn.Parameter] = []
    vectors: list[nn.Parameter] = []
    for name, weight in model.named_parameters():
        (vectors if weight.ndim != 2 else embeddings if is_indexed_by_token(name) else matrices).append(weight)
    groups: list[dict[str, Any]] = [
        {"params": matrices, "weight_decay": decay, "rotate": True},
        # Embedding rows of rare tokens get few updates, so scale `lr` by `embedding_rate_factor`.
        {"params": embeddings, "weight_decay": decay / factor, "lr": rate * factor},
        {"params": vectors, "weight_decay": 0.0},
    ]
    if plan.optimizer == "rmsprop":
        return torch.optim.RMSprop([group | {"weight_decay": 0.0} for group in groups], rate, alpha=0.9, eps=1e-7)
    optimizer_class = partial(Soap, bf16=plan.bf16) if plan.optimizer == "soap" else torch.optim.AdamW
    return optimizer_class(groups, rate, (0.9, 0.99), 1e-9, fused=vectors[0].device.type in ("cpu", "cuda"))


class Soap(torch.optim.AdamW):
    """One-sided SOAP (Vyas et al., 2024): AdamW in the eigenbasis of each matrix's input-side gradient covariance.

    A layer's inputs are strongly correlated, which Adam's elementwise scaling cannot undo. The rotation costs a few
    percent of a step and saves many steps. Groups with `rotate=True` must hold matrices; others get plain AdamW.
    """

    def __init__(self, *args: Any, bf16: bool = False, **kwargs: Any) -> None:
        """With `bf16`, the products of each step are in bf16. The state stays in fp32."""
        super().__init__(*args, **kwargs)
        self._product_dtype = torch.bfloat16 if bf16 else None

    @torch.no_grad()
    def step(self, closure: Callable[[], float] | None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for matrix in group["params"] if group.get("rotate") else ():
                if matrix.grad is not None:
                    self._update(matrix, matrix.grad, group)
                    matrix.grad = None  # so that AdamW skips it
        super().step(closure)

    def _update(self, matrix: Tensor, gradient: Tensor, group: dict[str, Any]) -> None:
        state = self.state[matrix]
        if not state:
            width = matrix.shape[1]
            state["step"] = torch.zeros(())
            state["exp_avg"], state["exp_avg_sq"] = torch.zeros_like(matrix), torch.zeros_like(matrix)
            state["covariance"], state["basis"] = matrix.new_zeros(width, width), torch.eye(width).to(matrix)
        step, gradient = int(state["step"].add_(1)), gradient.to(self._product_dtype)
        if step % 2 or step < _REFRESH_STEPS:
            state["covariance"].lerp_((gradient.T @ gradient).to(matrix), 1 - _COVARIANCE_DECAY)
        if step in (1, 3, 8) or step % _REFRESH_STEPS == 0:
            _refresh_basis(state, is_exact=step == 1)

        (beta1, beta2), rate, basis = group["betas"], group["lr"], state["basis"].to(gradient)
        rotated = (gradient @ basis).to(matrix)
        state["exp_avg"].lerp_(rotated, 1 - beta1)
        state["exp_avg_sq"].mul_(beta2).addcmul_(rotated, rotated, value=1 - beta2)
        direction = state["exp_avg"] / state["exp_avg_sq"].sqrt().add_(group["eps"])
        unbiased_rate = rate * (1 - beta2**step) ** 0.5 / (1 - beta1**step)
        matrix.mul_(1 - rate * group["weight_decay"]).sub_(direction.to(basis) @ basis.T, alpha=unbiased_rate)


def _refresh_basis(state: dict[str, Tensor], is_exact: bool) -> None:
    """Update the basis to the covariance's eigenvectors: exactly, or by one step of power iteration."""
    old_basis, covariance = state["basis"].cpu(), state["covariance"].cpu()  # not every accelerator has these solvers
    if is_exact:
        new_basis = torch.linalg.eigh(covariance.double()).eigenvectors.flip(-1).to(old_basis)
    else:
        new_basis = torch.linalg.qr(covariance @ old_basis + 1e-12 * old_basis).Q
    rotation = (old_basis.T @ new_basis).to(state["basis"])
    state["basis"] = new_basis.to(rotation).contiguous()
    state["exp_avg"], state["exp_avg_sq"] = state["exp_avg"] @ rotation, state["exp_avg_sq"] @ rotation.square()
