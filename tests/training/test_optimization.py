from functools import partial

import numpy as np
import pytest
import torch
from torch import nn

from seq2seq_hf.training.loss import compute_summed_loss, sample_vocabulary
from seq2seq_hf.training.optimizers import Soap


class TestLoss:
    def compute_gradients(self, loss):
        torch.manual_seed(0)
        head, features = nn.Linear(8, 200), torch.randn(7, 4, 8, requires_grad=True)
        labels = torch.randint(200, (7, 4)).index_fill(1, torch.tensor([3]), -100)
        return torch.autograd.grad(loss(features, labels, head) / 7, [features, head.weight, head.bias])

    def compute_reference_loss(self, features, labels, head):
        return nn.functional.cross_entropy(head(features).mT, labels, label_smoothing=0.1, reduction="sum")

    def test_the_gradient_is_that_of_smoothed_cross_entropy(self):
        torch.testing.assert_close(
            self.compute_gradients(lambda *inputs: compute_summed_loss(*inputs, 0.1)),
            self.compute_gradients(self.compute_reference_loss),
        )

    def test_a_large_softmax_taken_in_parts_gives_the_same(self):
        torch.manual_seed(0)
        head, features = nn.Linear(4, 30_000), torch.randn(10, 33, 4, requires_grad=True)
        labels, inputs = torch.randint(30_000, (10, 33)), [features, *head.parameters()]
        whole = nn.functional.cross_entropy(head(features).flatten(0, 1), labels.flatten(), reduction="sum")
        parts = compute_summed_loss(features, labels, head, 0)
        torch.testing.assert_close(parts, whole)
        gradients = [torch.autograd.grad(loss, inputs) for loss in (parts, whole)]
        torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)

    def test_sampling_estimates_it(self):
        def sampled(features, labels, head):
            rng, present = np.random.default_rng(0), labels[labels >= 0].numpy()
            samples = [sample_vocabulary(present, np.arange(200), 40, rng) for _ in range(300)]
            samples = [{name: torch.from_numpy(array) for name, array in sample.items()} for sample in samples]
            assert len(samples[0]["softmax_ids"]) <= 80
            return sum(compute_summed_loss(features, labels, head, 0.1, **sample) for sample in samples) / 300

        torch.testing.assert_close(
            self.compute_gradients(sampled), self.compute_gradients(self.compute_reference_loss), atol=0.01, rtol=0
        )


@pytest.mark.parametrize("bf16", [False, True])
def test_soap_beats_adamw_on_correlated_inputs(bf16):
    def final_loss(optimizer_class):
        torch.manual_seed(0)
        inputs = torch.randn(256, 16) * torch.logspace(0, -2, 16) @ torch.randn(16, 16)
        targets, weight = inputs @ torch.randn(16, 32), nn.Parameter(torch.zeros(32, 16))
        optimizer = optimizer_class([{"params": [weight], "rotate": True}], lr=0.05, betas=(0.9, 0.99), weight_decay=0)
        for _ in range(150):
            optimizer.zero_grad()
            (loss := (inputs @ weight.T - targets).square().mean()).backward()
            optimizer.step()
        return loss.item()

    assert final_loss(partial(Soap, bf16=bf16)) < final_loss(torch.optim.AdamW) / 3
