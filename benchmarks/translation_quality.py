"""What the fast path, plain `generate()` and untidy input cost."""

import random
import string
from collections.abc import Callable

from benchmarks.common import parser, read_pairs, report
from seq2seq_hf import Translator
from seq2seq_hf.metrics import score_translations
from seq2seq_hf.training.translation.augmentation import misspell

Pairs = list[tuple[str, str]]


def plain_generate(translator: Translator, texts: list[str], beams: int) -> list[str]:
    model, tokenizer, outputs = translator.model, translator.tokenizer, {}
    ordered = sorted(texts, key=len)
    for start in range(0, len(ordered), 32):
        batch = ordered[start : start + 32]
        ids = model.generate(**tokenizer(batch, padding=True, return_tensors="pt"), num_beams=beams)
        outputs |= zip(batch, tokenizer.batch_decode(ids, skip_special_tokens=True), strict=True)
    return [outputs[text] for text in texts]


def compare_paths(fast: Translator, pairs: Pairs) -> None:
    exact, language = Translator(fast.model, fast.tokenizer, fast=False), fast.direction()[1]
    sources, references = map(list, zip(*pairs, strict=True))
    for beams in (1, 4):
        outputs = {name: one.translate(sources, num_beams=beams) for name, one in (("fast", fast), ("exact", exact))}
        same = {
            f"{name}_same_alone": sum(
                one.translate(text, num_beams=beams) == output
                for text, output in zip(sources[::4], outputs[name][::4], strict=True)
            )
            / len(sources[::4])
            for name, one in (("fast", fast), ("exact", exact))
        }
        outputs["generate"] = plain_generate(fast, sources, beams)
        report(
            f"BLEU, beam {beams}",
            **{name: score_translations(texts, references, language)["bleu"] for name, texts in outputs.items()},
        )
        report(f"the same alone as in a batch, %, beam {beams}", **{name: 100 * share for name, share in same.items()})


def score_untidy_input(translator: Translator, pairs: Pairs) -> None:
    """BLEU in lower case and without final punctuation, since the output follows the input in those."""
    rng = random.Random(0)
    changes: dict[str, Callable[[str], str]] = {
        "tidy": str,
        "capitals": str.upper,
        "lower_case": str.lower,
        "title_case": string.capwords,
        "no_full_stop": lambda text: text.rstrip("."),
        "curly": lambda text: text.replace("'", "’"),
        "one_typo": lambda text: misspell(text, rng),
    }

    def bleu(change: Callable[[str], str]) -> float:
        outputs = translator.translate([change(source) for source, _ in pairs])
        sides = ([text.casefold().rstrip(" .!?") for text in side] for side in (outputs, [pair[1] for pair in pairs]))
        return score_translations(next(sides), next(sides), translator.direction()[1])["bleu"]

    report("untidy input, BLEU", **{name: bleu(change) for name, change in changes.items()})


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--model", default="en-fr")
    options = arguments.parse_args()
    translator = Translator.from_pretrained(options.model)
    pairs = read_pairs(options.data / "tatoeba" / "-".join(translator.direction()) / "test.tsv")
    score_untidy_input(translator, pairs)
    compare_paths(translator, pairs)


if __name__ == "__main__":
    main()
