"""A translator as two ONNX graphs: the encoder, and one step of the decoder. They mirror `model/seq2seq.py`.

In shapes, `batch` counts sentences and `rows` counts unfinished hypotheses. The hypotheses of a sentence share its keys
and values: each occupies one of the sentence's `beams` slots.
"""

import numpy as np

from seq2seq_hf.store.loading import ModelData
from seq2seq_hf.translation.onnx_layers import INT8_STEP, UINT8_ZERO, Layers, Precision, Rows
from seq2seq_hf.translation.onnx_writer import CONTRIB_DOMAIN, Graph

_PADDING_BIAS = np.float32(-1e9)


def build_encoder(data: ModelData, precision: Precision, with_candidates: bool = False) -> Layers:
    """From `source_ids`, padded on the right, and `lengths` to the decoder's first `state` and its attention memory."""
    layers = Layers(graph := Graph("encoder"), data, precision)
    add, config, size = graph.add, data.config, layers.hidden_size
    source_ids = graph.add_input("source_ids", "int32", ["batch", "source"])
    lengths = graph.add_input("lengths", "int32", ["batch"])
    if with_candidates:
        _gather_candidates(layers)
    hidden, width = layers.add_embedding(source_ids, "encoder.embedding")
    last_states = []
    for depth in range(config["encoder_layers"]):
        name = f"encoder.layers.{depth}"
        outputs, *last_state = layers.add_recurrence(layers.add_pre_norm(hidden, name), lengths, name, width)
        hidden, width = add("Add", hidden, outputs) if config["residual"] else outputs, size
        last_states.append(last_state)
    hidden = layers.add_pre_norm(hidden, "encoder")

    if config["start_from_encoder"]:
        depths = range(config["encoder_layers"] - config["decoder_layers"], config["encoder_layers"])
        state = add("Concat", *(part for depth in depths for part in last_states[max(depth, 0)]), axis=1)
    else:
        state = add("ConstantOfShape", add("Concat", add("Shape", lengths), [_get_state_size(layers)], axis=0))
    graph.add_output("state", state, ["batch", _get_state_size(layers)])
    if config["attention"] == "none":
        return layers

    source_length = add("Squeeze", add("Shape", source_ids, start=1))
    positions = graph.cast(add("Range", np.int64(0), source_length, np.int64(1)), "int32")
    is_token = add("Less", positions, add("Reshape", lengths, [-1, 1, 1, 1]))
    shapes, heads = _get_memory_shapes(layers), _get_head_count(layers)
    graph.add_output("source_bias", add("Where", is_token, np.float32(0), _PADDING_BIAS), shapes["source_bias"])
    if config["residual"]:
        hidden = add("Add", hidden, layers.add_sinusoids(add("Unsqueeze", graph.cast(positions, "float32"), [1])))
    for depth in range(config["decoder_layers"]):
        projected = layers.add_linear(hidden, f"decoder.attentions.{depth}.key_value", 2 * size, size)
        keys, values = graph.add_many(2, "Split", add("Reshape", projected, [0, 0, 2 * heads, -1]), axis=2)
        if config["attention"] == "multihead":
            keys = add("Mul", keys, np.float32((size // heads) ** -0.5))
        graph.add_output(f"keys_{depth}", add("Transpose", keys, perm=[0, 2, 3, 1]), shapes[f"keys_{depth}"])
        graph.add_output(f"values_{depth}", add("Transpose", values, perm=[0, 2, 1, 3]), shapes[f"values_{depth}"])
    return layers


def build_decoder(data: ModelData, precision: Precision, common_ids: np.ndarray | None = None) -> Layers:
    """From each row's last token and its parent's `state` to `logits`, `log_probs`, `next_state` and `attention`.

    The columns are the whole vocabulary or, with `common_ids`, those tokens and then each sentence's own candidates,
    which the encoder gathers `with_candidates`. That needs int8.
    """
    layers = Layers(graph := Graph("decoder"), data, precision)
    add, config, size = graph.add, data.config, layers.hidden_size
    hidden, width = layers.add_embedding(graph.add_input("token_ids", "int32", ["rows"]), "decoder.embedding")
    state = graph.add_input("state", "float32", ["parent_rows", _get_state_size(layers)])
    state = add("Gather", state, graph.add_input("parents", "int32", ["rows"]))
    parts = graph.add_many(_get_state_size(layers) // size, "Split", state, axis=1)
    sinusoids = None
    if (has_attention := config["attention"] != "none") or common_ids is not None:
        graph.add_input("slot_rows", "int32", ["batch", "beams"])  # the row in each slot; any row for a vacant slot
        graph.add_input("row_slots", "int32", ["rows"])  # each row's index in the flattened slots
    if has_attention:
        for name, shape in _get_memory_shapes(layers).items():
            graph.add_input(name, "float32", shape)
        sinusoids = layers.add_sinusoids(graph.add_input("position", "float32", [1])) if config["residual"] else None

    next_parts, attentions, part_count = [], [], len(parts) // config["decoder_layers"]
    for depth in range(config["decoder_layers"]):
        name, layer_state = f"decoder.layers.{depth}", parts[depth * part_count : (depth + 1) * part_count]
        layer_state = layers.add_cell(layers.add_pre_norm(hidden, name), layer_state, f"{name}.forwards.rnn", width)
        hidden, width = add("Add", hidden, layer_state[0]) if config["residual"] else layer_state[0], size
        next_parts += layer_state
        if has_attention:
            hidden, weights = _add_attention(layers, hidden, depth, sinusoids)
            attentions.append(weights)
    if wide_size := config["feed_forward_ratio"] * size:
        name = "decoder.feed_forward"
        wide = add("Relu", layers.add_linear(layers.add_pre_norm(hidden, name), f"{name}.widen", wide_size, size))
        hidden = add("Add", hidden, layers.add_linear(wide, f"{name}.narrow", size, wide_size))

    logits = _add_head(layers, layers.add_pre_norm(hidden, "decoder"), common_ids)
    graph.add_output("logits", logits, ["rows", "columns"])
    graph.add_output("log_probs", add("LogSoftmax", logits), ["rows", "columns"])
    graph.add_output("next_state", add("Concat", *next_parts, axis=1), ["rows", _get_state_size(layers)])
    if has_attention:  # of all heads of all layers
        graph.add_output("attention", add("Concat", *attentions, axis=1), ["batch", "heads", "beams", "source"])
    return layers


def _add_attention(layers: Layers, hidden: str, depth: int, sinusoids: str | None) -> tuple[str, str]:
    """Return the updated `hidden` `(rows, hidden)` and the weights `(batch, heads, beams, source)`."""
    add, name, size, keys = layers.graph.add, f"decoder.attentions.{depth}", layers.hidden_size, f"keys_{depth}"
    inputs = layers.add_pre_norm(hidden, name)
    queries = layers.add_linear(add("Add", inputs, sinusoids) if sinusoids else inputs, f"{name}.query", size, size)
    queries = add("Reshape", add("Gather", queries, "slot_rows"), [0, 0, _get_head_count(layers), -1])
    queries = add("Transpose", queries, perm=[0, 2, 1, 3])  # (batch, heads, beams, head)
    if layers.config["attention"] == "multihead":
        scores = add("MatMul", queries, keys)
    else:
        pairs = add("Add", add("Unsqueeze", queries, [4]), add("Unsqueeze", keys, [2]))  # (..., beams, hidden, source)
        scores = add("MatMul", layers.read_float(f"{name}.energy.weight", 1, size)[0], add("Tanh", pairs))
    weights = add("Softmax", add("Add", scores, "source_bias"))
    contexts = add("Transpose", add("MatMul", weights, f"values_{depth}"), perm=[0, 2, 1, 3])
    contexts = add("Gather", add("Reshape", contexts, [-1, size]), "row_slots")
    return add("Add", hidden, layers.add_linear(contexts, f"{name}.output", size, size)), weights


def _add_head(layers: Layers, hidden: str, common_ids: np.ndarray | None) -> str:
    add, vocab_size, size = layers.graph.add, layers.config["vocab_size"], _get_feature_size(layers)
    if layers.config["tie_word_embeddings"]:
        hidden = layers.add_linear(hidden, "decoder.output", size, layers.hidden_size)
    features, biases = layers.quantize(hidden), layers.read_float("lm_head.bias", vocab_size)
    logits = layers.multiply(features, "lm_head.weight", (vocab_size, size), common_ids)
    if common_ids is None:
        return add("Add", logits, biases)
    return add("Concat", add("Add", logits, biases[common_ids]), _score_candidates(layers, features), axis=1)


def _gather_candidates(layers: Layers) -> None:
    """Output the softmax layer's part for each sentence's `candidate_ids`. The pad token scores -inf."""
    graph, add, config, shapes = layers.graph, layers.graph.add, layers.config, _get_candidate_shapes(layers)
    candidate_ids = graph.add_input("candidate_ids", "int32", ["batch", "candidates"])
    table, scales = layers.read_table("lm_head.weight", _get_feature_size(layers))
    biases = layers.read_float("lm_head.bias", config["vocab_size"])
    biases = np.where(np.arange(len(biases)) == config["pad_token_id"], -np.inf, biases)
    weights = add("Transpose", add("Gather", table, candidate_ids), perm=[0, 2, 1])
    graph.add_output("candidate_weights", weights, shapes["candidate_weights"], layers.precision)
    for name, vector in (("candidate_scales", scales[:, 0]), ("candidate_biases", biases)):
        graph.add_output(name, add("Gather", vector, add("Unsqueeze", candidate_ids, [1])), shapes[name])


def _score_candidates(layers: Layers, features: Rows) -> str:
    """Return the logits `(rows, candidates)`. A product for each sentence is faster than one for their union."""
    graph, add = layers.graph, layers.graph.add
    for name, shape in _get_candidate_shapes(layers).items():
        graph.add_input(name, layers.precision if name == "candidate_weights" else "float32", shape)
    values, peaks = (add("Gather", part or "", "slot_rows") for part in features)  # (batch, beams, ...)
    operands = values, "candidate_weights", INT8_STEP, np.float32(1), UINT8_ZERO, layers.get_zero_point()
    products = add("Mul", add("MatMulIntegerToFloat", *operands, domain=CONTRIB_DOMAIN), "candidate_scales")
    logits = add("Add", add("Mul", products, peaks), "candidate_biases")
    return add("Gather", add("Flatten", logits, axis=2), "row_slots")


def _get_feature_size(layers: Layers) -> int:
    return layers.config["embedding_size"] if layers.config["tie_word_embeddings"] else layers.hidden_size


def _get_candidate_shapes(layers: Layers) -> dict[str, list[int | str]]:
    sizes = {"candidate_weights": _get_feature_size(layers), "candidate_scales": 1, "candidate_biases": 1}
    return {name: ["batch", size, "candidates"] for name, size in sizes.items()}


def _get_state_size(layers: Layers) -> int:
    return layers.config["decoder_layers"] * (2 if layers.config["cell"] == "lstm" else 1) * layers.hidden_size


def _get_head_count(layers: Layers) -> int:
    return layers.config["attention_heads"] if layers.config["attention"] == "multihead" else 1


def _get_memory_shapes(layers: Layers) -> dict[str, list[int | str]]:
    """Return the encoder's outputs that the decoder takes under the same names."""
    heads = _get_head_count(layers)
    shapes: dict[str, list[int | str]] = {"source_bias": ["batch", 1, 1, "source"]}
    for depth in range(layers.config["decoder_layers"]):
        shapes[f"keys_{depth}"] = ["batch", heads, layers.hidden_size // heads, "source"]
        shapes[f"values_{depth}"] = ["batch", heads, "source", layers.hidden_size // heads]
    return shapes
