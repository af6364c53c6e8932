"""A model's card, written from its config and its facts."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import regex
from huggingface_hub import EvalResult, ModelCard, ModelCardData
from transformers import PreTrainedModel

from seq2seq_hf.store.facts import Facts
from seq2seq_hf.store.folder import CURVES
from seq2seq_hf.store.loading import Saved
from seq2seq_hf.text.languages import EXAMPLES, language_name
from seq2seq_hf.text.lexicon import lexicons_of
from seq2seq_hf.text.tokenizer import language_token

_MARKUP = regex.compile(r"[\\`*_\[\]<>|&#!~$]")
_HUB_LANGUAGE = regex.compile(r"[a-z]{2,3}")


class _Score(NamedTuple):
    data: str
    direction: str
    metric: str
    value: float
    method: str


def model_card(saved: Saved, facts: Facts, name: str, *, has_curves: bool, is_exported: bool) -> ModelCard:
    """`name` is what loads the model. An exported one has its code with it, so plain transformers can load it."""
    translates, scores = saved.model.config.is_encoder_decoder, list(_scores(facts))
    title, task = name.rstrip("/").rpartition("/")[2], "translation" if translates else "text-generation"
    data = ModelCardData(
        language=[code for code in _languages(saved) if _HUB_LANGUAGE.fullmatch(code)] or None,
        license=facts.hub_license,
        library_name="transformers",
        pipeline_tag=task,
        tags=["seq2seq-hf", saved.model.config.cell],
        model_name=title,
        eval_results=[_hub_result(score, task) for score in scores] or None,
    )
    curves = f"![Loss and dev scores during training]({CURVES})" if has_curves else ""
    sections = {
        f"# {as_text(title)}": _introduction(saved, facts),
        "## Use": _use(saved, name, is_exported),
        "## Scores": f"{_score_table(scores)}\n\n{_comparison(facts)}",
        "## Data and terms": _terms(facts),
        "## Training": f"{_training(facts)}\n\n{curves}",
        "## Limits": _limits(facts, translates),
    }
    body = "\n\n".join(f"{heading}\n\n{text.strip()}" for heading, text in sections.items() if text.strip())
    return ModelCard(f"---\n{data.to_yaml()}\n---\n\n{body}\n")


def purpose(saved: Saved) -> str:
    """Such as `English to French and back`."""
    config = saved.model.config
    if not config.is_encoder_decoder:
        return "Classical Chinese poems"
    return " to ".join(map(language_name, _languages(saved))) + (" and back" if config.both_directions else "")


def _languages(saved: Saved) -> list[str]:
    config = saved.model.config
    return (config.languages or ["source", "target"]) if config.is_encoder_decoder else ["zh"]


def shape_of(model: PreTrainedModel) -> str:
    """Such as `LSTM, 2 layers of 256, 4.5M parameters`."""
    config = model.config
    layers = f"{config.decoder_layers} layer{'s' if config.decoder_layers > 1 else ''} of {config.hidden_size}"
    if config.is_encoder_decoder:
        attention = "no" if config.attention == "none" else config.attention.replace("multihead", "multi-head")
        layers = (
            f"{config.encoder_layers} + {config.decoder_layers} layers of {config.hidden_size}, {attention} attention"
        )
    return f"{config.cell.upper()}, {layers}, {model.num_parameters() / 1e6:.1f}M parameters"


def _introduction(saved: Saved, facts: Facts) -> str:
    text = f"{as_text(purpose(saved))}: a small recurrent model ({shape_of(saved.model)}), made with seq2seq-hf."
    return f"{text} **For non-commercial use only.**" if facts.is_non_commercial else text


def _use(saved: Saved, name: str, is_exported: bool) -> str:
    quoted, translates = _literal(name), saved.model.config.is_encoder_decoder
    if translates:
        call = f"print(translator.translate({_example(saved, 0)}))"
        own = f"from seq2seq_hf import Translator\n\ntranslator = Translator.from_pretrained({quoted})\n{call}"
    else:
        call = 'print(poet.compose(form="qijue", start="春"))'
        own = f"from seq2seq_hf import Poet\n\npoet = Poet.from_pretrained({quoted})\n{call}"
    if not is_exported:
        return _code(own)
    plain, difference = _plain_translator(saved, quoted) if translates else _plain_poet(quoted)
    return f"With only `transformers` 5.27 and `torch`:\n\n{_code(plain)}\n\n{difference}\n\n{_code(own)}"


def _plain_translator(saved: Saved, name: str) -> tuple[str, str]:
    lines = [
        "from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, pipeline\n",
        f'print(pipeline("translation", model={name}, trust_remote_code=True)({_example(saved, 0)}))\n',
        f"tokenizer = AutoTokenizer.from_pretrained({name}, trust_remote_code=True)",
        f"model = AutoModelForSeq2SeqLM.from_pretrained({name}, trust_remote_code=True)",
        f'ids = model.generate(**tokenizer([{_example(saved, 0)}], return_tensors="pt"))',
        "print(tokenizer.batch_decode(ids, skip_special_tokens=True))",
    ]
    if saved.model.config.both_directions:
        lines += [
            "\n# The other direction. In the pipeline, pass tgt_lang instead.",
            f"start = tokenizer.convert_tokens_to_ids({_literal(language_token(_languages(saved)[0]))})",
            f'inputs = tokenizer([{_example(saved, 1)}], return_tensors="pt")',
            "ids = model.generate(**inputs, decoder_start_token_id=start)",
            "print(tokenizer.batch_decode(ids, skip_special_tokens=True))",
        ]
    return "\n".join(lines), (
        "That path takes one sentence at a time. For documents, use `Translator` from the seq2seq-hf package, which "
        "splits sentences, copies numbers, links and names, and is faster:"
    )


def _plain_poet(name: str) -> tuple[str, str]:
    lines = [
        "from transformers import pipeline\n",
        f'write = pipeline("text-generation", model={name}, trust_remote_code=True)',
        'print(write("春風"))  # an opening, in Traditional characters',
        'print(write("《秋夜》"))  # a title',
    ]
    return "\n".join(lines), (
        "That path samples freely, and `AutoModelForCausalLM` loads the same model. `Poet` from the seq2seq-hf package "
        "enforces form, rhyme and tones, and reads and writes both scripts:"
    )


def _example(saved: Saved, side: int) -> str:
    """A literal that is in the language, whichever that is."""
    code = _languages(saved)[side]
    lexicon = lexicons_of(saved.tokenizer).get(code)
    words = [word for word in lexicon.words.split() if word.islower()] if lexicon else []
    return _literal(EXAMPLES[code][0] if code in EXAMPLES else words[len(words) // 2] if words else "Your sentence.")


def _scores(facts: Facts) -> Iterator[_Score]:
    for data, found in {**facts.tests, "Dev set": facts.dev}.items():
        if "perplexity" in found:
            yield _Score(data, "zh", "Perplexity", found["perplexity"], "for each Chinese character, with no title")
            continue
        for direction, scores in found.items():
            yield _Score(data, direction, "BLEU", scores["bleu"], scores["signature"])
            yield _Score(data, direction, "chrF", scores["chrf"], scores["chrf_signature"])


def _hub_result(score: _Score, task: str) -> EvalResult:
    return EvalResult(
        task_type=task,
        dataset_type=regex.sub(r"[^a-z\d]+", "-", score.data.lower()).strip("-") or "other",
        dataset_name=score.data,
        dataset_config=score.direction,
        metric_type=score.metric.lower(),
        metric_name=score.metric,
        metric_value=round(score.value, 1),
        metric_args={"signature": score.method},
    )


def _score_table(scores: list[_Score]) -> str:
    rows: dict[tuple[str, str], list[str]] = {}
    for score in scores:
        rows.setdefault((score.data, score.direction), []).append(f"{score.value:.1f}")
    metrics = dict.fromkeys(score.metric for score in scores)
    methods = dict.fromkeys(f"- {score.metric}: {as_text(score.method)}" for score in scores)
    table = _table(["Data", "Language", *metrics], ([*key, *values] for key, values in rows.items()))
    return "\n".join([table, "", *methods])


def _comparison(facts: Facts) -> str:
    if not (peer := facts.peer):
        return ""
    own = {
        score.data: score.value
        for score in _scores(facts)
        if (score.direction, score.metric) == (peer.direction, "BLEU")
    }
    rows = [[data, f"{own[data]:.1f}", f"{bleu:.1f}"] for data, bleu in peer.bleu.items() if data in own]
    return _table([f"BLEU, {as_text(peer.direction)}", "This model", as_text(peer.name)], rows)


def _terms(facts: Facts) -> str:
    named = {(one.name or "The author's own corpus", one.terms or "Not stated"): None for one in facts.all_corpora}
    base = (
        f" This model builds on {as_text(facts.fine_tuned_from)}, whose terms also apply."
        if facts.fine_tuned_from
        else ""
    )
    licence = f"Licence: {as_text(facts.hub_license)}"
    if facts.is_non_commercial:
        licence += ". Whatever that allows," if facts.license else ", because"
        licence += " some of the data is for non-commercial use"
    return f"{_table(['Trained on', 'Terms'], map(list, named))}\n\n{licence}.{base}"


def _training(facts: Facts) -> str:
    if not facts.steps:
        return ""
    stopped = "" if facts.finished else " The run was stopped before its end."
    updates = f"{facts.steps:,} updates in {facts.seconds / 60:,.1f} minutes"
    return f"{facts.epochs:g} epochs over {facts.pairs:,} examples: {updates}.{stopped}"


def _limits(facts: Facts, translates: bool) -> str:
    weakness = f"It is weak at {as_text(facts.weakness)}."
    if translates:
        return f"{weakness} Each sentence is translated without its context. Do not use it where a mistake matters."
    return f"{weakness} Parallelism (对仗) is learned, not enforced, and a poem may be correct without making sense."


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(map(as_text, row))} |" for row in rows]
    return "\n".join([f"| {' | '.join(header)} |", "|---" * len(header) + "|", *lines]) if lines else ""


def _code(source: str) -> str:
    return f"```python\n{source}\n```"


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def as_text(text: str) -> str:
    """`text` so that Markdown shows it as it is."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
