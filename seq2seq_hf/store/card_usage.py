"""The Python examples on a model's card."""

import json
from collections.abc import Sequence

from seq2seq_hf.store.markdown import join_blocks
from seq2seq_hf.text.languages import EXAMPLES, base_language
from seq2seq_hf.text.tokenizer import language_token

_WITHOUT_PACKAGE = "With only `transformers` 5.27 and `torch`:"


def format_translator_usage(name: str, languages: Sequence[str], both_directions: bool, is_exported: bool) -> str:
    model = _quote(name)
    # Never a sentence of the training data, which may be private.
    source, target = (_quote(EXAMPLES.get(base_language(code), ["Your sentence."])[0]) for code in languages)
    package_example = _format_code(
        "from seq2seq_hf import Translator\n",
        f"translator = Translator.from_pretrained({model})",
        f"print(translator.translate({source}))",
    )
    if not is_exported:
        return package_example
    lines = [
        "from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, pipeline\n",
        f'print(pipeline("translation", model={model}, trust_remote_code=True)({source}))\n',
        f"tokenizer = AutoTokenizer.from_pretrained({model}, trust_remote_code=True)",
        f"model = AutoModelForSeq2SeqLM.from_pretrained({model}, trust_remote_code=True)",
        f'ids = model.generate(**tokenizer([{source}], return_tensors="pt"))',
        "print(tokenizer.batch_decode(ids, skip_special_tokens=True))",
    ]
    if both_directions:
        lines += [
            "\n# The other direction. In the pipeline, pass tgt_lang instead.",
            f"start = tokenizer.convert_tokens_to_ids({_quote(language_token(languages[0]))})",
            f'inputs = tokenizer([{target}], return_tensors="pt")',
            "ids = model.generate(**inputs, decoder_start_token_id=start)",
            "print(tokenizer.batch_decode(ids, skip_special_tokens=True))",
        ]
    difference = (
        "`generate()` takes one sentence at a time. For documents, use `Translator` from the seq2seq-hf package, which "
        "splits sentences, copies numbers, links and names, and is faster:"
    )
    return join_blocks(_WITHOUT_PACKAGE, _format_code(*lines), difference, package_example)


def format_poet_usage(name: str, is_exported: bool) -> str:
    package_example = _format_code(
        "from seq2seq_hf import Poet\n",
        f"poet = Poet.from_pretrained({_quote(name)})",
        'print(poet.compose(form="qijue", start="春"))',
    )
    if not is_exported:
        return package_example
    plain_example = _format_code(
        "from transformers import pipeline\n",
        f'write = pipeline("text-generation", model={_quote(name)}, trust_remote_code=True)',
        'print(write("春風"))  # an opening, in Traditional characters',
        'print(write("《秋夜》"))  # a title',
    )
    difference = (
        "That path samples freely, and `AutoModelForCausalLM` loads the same model. `Poet` from the seq2seq-hf package "
        "enforces form, rhyme and tones, and reads and writes both scripts:"
    )
    return join_blocks(_WITHOUT_PACKAGE, plain_example, difference, package_example)


def _format_code(*lines: str) -> str:
    return "\n".join(["```python", *lines, "```"])


def _quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
