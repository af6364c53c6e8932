"""One decoding step of a poem model: through ONNX Runtime in int8 on a CPU, and through PyTorch elsewhere.

A step multiplies a few rows by every weight, so its time is that of reading the weights, which int8 makes a quarter
the size. The graph is built from the translator's layers.
"""

from typing import Protocol

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedTokenizerFast

from seq2seq_hf.model.language_model import RnnForCausalLM, TextCache
from seq2seq_hf.store.loading import ModelData, Saved, extract_model_data
from seq2seq_hf.translation.onnx_backend import Session, select_int8_precision
from seq2seq_hf.translation.onnx_layers import Layers, Precision
from seq2seq_hf.translation.onnx_writer import Graph

_PADDING_BIAS = np.float32(-1e9)


class Backend(Protocol):
    model: RnnForCausalLM

    def decode_step(self, token_ids: Tensor, cache: TextCache) -> tuple[Tensor, TextCache]:
        """Read `token_ids` `(rows, 1)`. Return log-probabilities `(rows, vocabulary)` and a new cache."""


class TorchBackend:
    def __init__(self, model: RnnForCausalLM) -> None:
        self.model = model

    def decode_step(self, token_ids: Tensor, cache: TextCache) -> tuple[Tensor, TextCache]:
        output = self.model(token_ids, cache=cache, use_cache=True)
        return output.logits[:, 0].log_softmax(dim=-1), output.cache


class OnnxBackend:
    """Holds a copy of the weights, as they are when it is created."""

    def __init__(
        self, model: RnnForCausalLM, tokenizer: PreTrainedTokenizerFast, precision: Precision | None = None
    ) -> None:
        self.model = model
        data = extract_model_data(Saved(model, tokenizer, {}))
        self._session = Session(_build_step_graph(data, precision or select_int8_precision()))

    def decode_step(self, token_ids: Tensor, cache: TextCache) -> tuple[Tensor, TextCache]:
        assert cache.input_ids is not None and cache.key_mask is not None
        input_ids = torch.cat([cache.input_ids, token_ids], dim=1)
        key_mask = torch.nn.functional.pad(cache.key_mask, (0, 1), value=True)
        inputs = {
            "token_ids": token_ids[:, 0].numpy(),
            "above_ids": self.model.get_tokens_above(input_ids, 1)[:, 0].numpy(),
            "key_bias": (_PADDING_BIAS * ~key_mask.numpy())[:, None, None],
            **{f"keys_values_{depth}": tensor.numpy() for depth, tensor in enumerate(cache.keys_values)},
            **{
                f"state_{depth}_{index}": part.numpy()
                for depth, state in enumerate(cache.states)
                for index, part in enumerate(state)
            },
        }
        outputs = {name: torch.from_numpy(array) for name, array in self._session.run(inputs).items()}
        return outputs["log_probs"], TextCache(
            states=[
                tuple(outputs[f"next_state_{depth}_{index}"] for index in range(len(state)))
                for depth, state in enumerate(cache.states)
            ],
            keys_values=[outputs[f"next_keys_values_{depth}"] for depth in range(len(cache.keys_values))],
            length=cache.length + 1,
            input_ids=input_ids,
            key_mask=key_mask,
        )


def _build_step_graph(data: ModelData, precision: Precision) -> Graph:
    # `Layers` looks up a tied matrix under a translator's name for it.
    weights = {**data.weights, "encoder.embedding.tokens.weight": data.weights["decoder.embedding.tokens.weight"]}
    layers = Layers(graph := Graph("poem"), data._replace(weights=weights), precision)
    add, config, size = graph.add, data.config, layers.hidden_size
    hidden, width = layers.add_embedding(graph.add_input("token_ids", "int64", ["rows"]), "decoder.embedding")
    graph.add_input("above_ids", "int64", ["rows", 2])
    graph.add_input("key_bias", "float32", ["rows", 1, 1, "keys"])
    if config["reads_line_above"]:
        above = add("Flatten", layers.add_embedding("above_ids", "decoder.embedding")[0])
        hidden = add("Add", hidden, layers.multiply(layers.quantize(above), "above.weight", (width, 2 * width)))
    for depth in range(config["decoder_layers"]):
        name = f"decoder.layers.{depth}"
        state_names = [f"state_{depth}_{index}" for index in range(2 if config["cell"] == "lstm" else 1)]
        state = [graph.add_input(state_name, "float32", ["rows", size]) for state_name in state_names]
        state = layers.add_cell(layers.add_pre_norm(hidden, name), state, f"{name}.forwards.rnn", width)
        for state_name, part in zip(state_names, state, strict=True):
            graph.add_output(f"next_{state_name}", part, ["rows", size])
        hidden, width = add("Add", hidden, state[0]) if config["residual"] else state[0], size
        if config["self_attention_heads"]:
            hidden = _add_self_attention(layers, hidden, depth)
    if wide_size := config["feed_forward_ratio"] * size:
        name = "decoder.feed_forward"
        wide = add("Relu", layers.add_linear(layers.add_pre_norm(hidden, name), f"{name}.widen", wide_size, size))
        hidden = add("Add", hidden, layers.add_linear(wide, f"{name}.narrow", size, wide_size))
    hidden = layers.add_pre_norm(hidden, "decoder")
    if config["tie_word_embeddings"]:
        width = config["embedding_size"]
        hidden = layers.add_linear(hidden, "decoder.output", width, size)
    logits = layers.add_linear(hidden, "lm_head", config["vocab_size"], width)
    graph.add_output("log_probs", add("LogSoftmax", logits), ["rows", config["vocab_size"]])
    return graph


def _add_self_attention(layers: Layers, hidden: str, depth: int) -> str:
    graph, add, size, heads = layers.graph, layers.graph.add, layers.hidden_size, layers.config["self_attention_heads"]
    name, head_size = f"self_attentions.{depth}", size // heads
    projected = layers.add_linear(layers.add_pre_norm(hidden, name), f"{name}.query_key_value", 3 * size, size)
    queries, appended = graph.add_many(2, "Split", add("Reshape", projected, [0, 3, heads, 1, -1]), [1, 2], axis=1)
    past = graph.add_input(f"keys_values_{depth}", "float32", ["rows", 2, heads, "past", head_size])
    keys_values = add("Concat", past, appended, axis=3)
    graph.add_output(f"next_keys_values_{depth}", keys_values, ["rows", 2, heads, "keys", head_size])
    keys, values = (add("Gather", keys_values, np.int64(index), axis=1) for index in range(2))
    queries = add("Mul", add("Reshape", queries, [0, heads, head_size, 1]), np.float32(head_size**-0.5))
    scores = add("Reshape", add("MatMul", keys, queries), [0, heads, 1, -1])  # (rows, heads, 1, keys)
    context = add("Flatten", add("MatMul", add("Softmax", add("Add", scores, "key_bias")), values))
    return add("Add", hidden, layers.add_linear(context, f"{name}.output", size, size))
