"""What the Hugging Face model classes share: initial weights, int8 storage, the loss, and private uploads."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers import initialization as init

IGNORED_LABEL = -100
_EMBEDDING_STD = 0.05


class RnnPreTrainedModel(PreTrainedModel):
    def post_init(self) -> None:
        """With `int8_storage`, give each stored matrix a buffer into which its row scales load."""
        super().post_init()
        if self.config.int8_storage:
            for module, scale_name, matrix in self._iterate_stored_matrices():
                module.register_buffer(scale_name, torch.ones(len(matrix)))

    @classmethod
    def from_pretrained(cls, *args: Any, **kwargs: Any) -> Any:
        """As usual. int8 matrices are dequantized, so the result is an ordinary model that can be trained."""
        result: Any = super().from_pretrained(*args, **kwargs)
        model = result[0] if isinstance(result, tuple) else result  # with output_loading_info
        if model.config.int8_storage:
            for module, scale_name, matrix in model._iterate_stored_matrices():
                matrix.data.mul_(getattr(module, scale_name)[:, None])
                delattr(module, scale_name)
            model.config.int8_storage = False
        return result

    def _iterate_stored_matrices(self) -> Iterator[tuple[nn.Module, str, Tensor]]:
        for name, parameter in self.named_parameters(remove_duplicate=False):
            if parameter.ndim == 2 and name not in self.all_tied_weights_keys:
                module_name, _, attribute = name.rpartition(".")
                yield self.get_submodule(module_name), f"{attribute}_scale", parameter

    def push_to_hub(self, *args: Any, **kwargs: Any) -> str:
        """As usual, but a new repository is private unless `private=False`."""
        return super().push_to_hub(*args, **kwargs | {"private": kwargs.get("private") is not False})

    def save_pretrained(self, *args: Any, **kwargs: Any) -> Any:
        if kwargs.get("push_to_hub"):
            kwargs["private"] = kwargs.get("private") is not False
        return super().save_pretrained(*args, **kwargs)

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        """PyTorch's fan-in rule. The transformers default, meant for deep Transformers, learns slowly here."""
        if isinstance(module, nn.Embedding):
            normed = self.config.residual or self.config.tie_word_embeddings
            init.normal_(module.weight, std=_EMBEDDING_STD if normed else 1.0)
        elif isinstance(module, nn.RNNBase):
            for parameter in module.parameters():
                init.uniform_(parameter, -(module.hidden_size**-0.5), module.hidden_size**-0.5)
        elif isinstance(module, nn.Linear):
            if module is self.lm_head:
                init.normal_(module.weight, std=self._head_std())
            else:
                init.uniform_(module.weight, -(module.in_features**-0.5), module.in_features**-0.5)
            if module.bias is not None:
                init.zeros_(module.bias)
        else:
            super()._init_weights(module)

    def _head_std(self) -> float:
        return _EMBEDDING_STD


def token_loss(logits: Tensor, labels: Tensor, num_items_in_batch: Tensor | int | None) -> Tensor:
    """Cross-entropy for each labelled token. The Trainer's count covers all devices and accumulated batches."""
    total = nn.functional.cross_entropy(
        logits.flatten(0, 1).float(), labels.flatten(), ignore_index=IGNORED_LABEL, reduction="sum"
    )
    return total / ((labels != IGNORED_LABEL).sum() if num_items_in_batch is None else num_items_in_batch)
