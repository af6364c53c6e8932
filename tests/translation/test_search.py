import math
from dataclasses import asdict

import numpy as np
import pytest
import torch
from transformers import LogitsProcessorList

from seq2seq_hf.padding import padded
from seq2seq_hf.translation.backend import Step
from seq2seq_hf.translation.constraints import Constraints
from seq2seq_hf.translation.onnx_backend import OnnxBackend
from seq2seq_hf.translation.options import Decoding
from seq2seq_hf.translation.search import search
from seq2seq_hf.translation.torch_backend import TorchBackend
from tests.toys import END, PAD, START, random_model
from tests.translation.factories import build_direction, build_model_data

DIRECTION = build_direction()
SOURCES = [[*np.random.default_rng(size).integers(4, 24, size).tolist(), END] for size in (1, 9, 3, 6, 4, 2, 7)]


@pytest.fixture(params=["onnx", "torch"])
def build_backend(request):
    return TorchBackend if request.param == "torch" else lambda model: OnnxBackend(build_model_data(model))


def run_generate(model, decoding):
    """Run `generate()` under the same constraints."""
    constraints = Constraints(DIRECTION, SOURCES, DIRECTION.reserved_ids)

    def constrain(generated_ids, scores):
        scores = scores.clone()
        constraints.apply(scores.numpy(), generated_ids.numpy(), np.arange(len(scores)) // decoding.num_beams)
        return scores

    options = {name: asdict(decoding)[name] for name in ("num_beams", "repetition_penalty", "no_repeat_ngram_size")}
    if decoding.num_beams > 1:
        options |= {"length_penalty": decoding.length_penalty, "num_return_sequences": decoding.num_beams}
    output = model.generate(
        padded(SOURCES, PAD),
        max_new_tokens=30,
        logits_processor=LogitsProcessorList([constrain]),
        return_dict_in_generate=True,
        output_scores=True,
        **options,
    )
    return [row[1 : row.index(END)] for row in output.sequences.tolist()], output.get("sequences_scores")


@pytest.mark.parametrize("shape", [{}, {"cell": "gru", "attention": "none", "start_from_encoder": True}])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"repetition_penalty": 1.5},
        {"no_repeat_ngram_size": 1},
        {"num_beams": 4},
        {"num_beams": 3, "length_penalty": 0.3, "no_repeat_ngram_size": 2},
        {"num_beams": 9, "repetition_penalty": 1.2},
    ],
)
def test_the_search_equals_generate(build_backend, shape, options):
    model, decoding = random_model(**shape), Decoding(**options)
    hypotheses = [one for some in search(build_backend(model), SOURCES, DIRECTION, decoding) for one in some]
    expected_ids, expected_scores = run_generate(model, decoding)
    assert [hypothesis.ids for hypothesis in hypotheses] == expected_ids
    if expected_scores is not None:
        assert [hypothesis.score for hypothesis in hypotheses] == pytest.approx(expected_scores.tolist(), abs=1e-4)


@pytest.mark.parametrize("options", [{}, {"num_beams": 4}, {"do_sample": True}])
@torch.no_grad()
def test_a_trace_equals_teacher_forcing(build_backend, options):
    model = random_model()
    results = search(build_backend(model), SOURCES, DIRECTION, Decoding(**options), 3.0, with_trace=True)
    for source, hypotheses in zip(SOURCES, results, strict=True):
        for ids, _, trace in hypotheses:
            labels = torch.tensor([[*ids, END]])
            output = model(torch.tensor([source]), labels=labels, output_attentions=True)
            expected = output.logits.log_softmax(-1).gather(-1, labels[..., None]).flatten()
            np.testing.assert_allclose(trace.log_probs, expected, atol=1e-4)
            np.testing.assert_allclose(trace.attention, torch.cat(output.cross_attentions, 1).mean(1)[0], atol=1e-5)


@pytest.mark.parametrize("options", [{}, {"num_beams": 4}, {"do_sample": True, "temperature": 5, "seed": 1}])
def test_constraints_hold_whatever_the_model_prefers(build_backend, options):
    model = random_model()
    model.lm_head.bias.data[:6] += 5
    results = search(build_backend(model), SOURCES, DIRECTION, Decoding(**options))
    for source, ((ids, *_), *_) in zip(SOURCES, results, strict=True):
        assert 1 <= len(ids) <= 1.5 * len(source) + 4
        assert min(ids) >= 4
        assert all(ids.count(marker) <= (marker in source) for marker in DIRECTION.marker_ids)


def test_a_long_sentence_is_not_cut_short(build_backend):
    model, direction = random_model(), build_direction(min_ratio=0, max_ratio=2, long_ratio=0.8)
    model.lm_head.bias.data[END] += 100
    short, long = search(build_backend(model), [[20] * 19, [20] * 30], direction, Decoding())
    assert (len(short[0].ids), len(long[0].ids)) == (1, 22)


@pytest.mark.parametrize("num_beams", [1, 4])
def test_diverged_weights_give_an_empty_hypothesis(build_backend, num_beams):
    model = random_model()
    model.lm_head.bias.data[:] = math.nan
    results = search(build_backend(model), SOURCES, DIRECTION, Decoding(num_beams), with_trace=True)
    assert [hypotheses[0].ids for hypotheses in results] == [[]] * len(SOURCES)


class BigramBackend:
    """A model whose next token depends on the last alone."""

    def __init__(self, probabilities):
        self.table = np.full((8, 8), 1e-6, np.float32)
        for last_id, row in probabilities.items():
            self.table[last_id, list(row)] = list(row.values())

    def encode_source(self, sources, direction, decoding):
        self.reserved_columns = direction.reserved_ids
        return self

    def decode_step(self, token_ids, *_):
        log_probs = np.log(self.table[token_ids])
        return Step(log_probs, log_probs, np.broadcast_to(np.arange(8), log_probs.shape), None)


@pytest.mark.parametrize("pruning_threshold", [math.inf, 3.0])
def test_a_longer_path_that_wins_after_normalizing_is_found(pruning_threshold):
    backend = BigramBackend({START: {5: 1.0}, 5: {END: 0.6, 6: 0.4}, 6: {7: 1.0}, 7: {END: 1.0}})
    direction = build_direction(marker_ids=[4])
    assert search(backend, [[6, END]], direction, Decoding(), pruning_threshold)[0][0].ids == [5]
    assert search(backend, [[6, END]], direction, Decoding(num_beams=2), pruning_threshold)[0][0].ids == [5, 6, 7]


@pytest.mark.parametrize(
    ("options", "fractions"),
    [
        ({}, [0.6, 0.3, 0.1]),
        ({"top_k": 2}, [2 / 3, 1 / 3, 0]),
        ({"top_p": 0.5}, [1, 0, 0]),
        ({"top_p": 0.7}, [2 / 3, 1 / 3, 0]),
        ({"temperature": 0.5}, [36 / 46, 9 / 46, 1 / 46]),
    ],
)
def test_sampling_follows_the_distribution(options, fractions):
    backend = BigramBackend({START: {5: 0.6, 6: 0.3, 7: 0.1}} | {token: {END: 1.0} for token in (5, 6, 7)})
    sources = [[10 + index, END] for index in range(2000)]
    results = search(backend, sources, build_direction(marker_ids=[4]), Decoding(do_sample=True, **options))
    counts = np.bincount([hypotheses[0].ids[0] for hypotheses in results], minlength=8)
    assert counts[5:] / 2000 == pytest.approx(fractions, abs=0.03)
