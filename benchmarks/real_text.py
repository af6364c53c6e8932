"""Score a translator on news in both directions: BLEU, output length, and the numbers, units and names that it keeps.

The checks share no code with the text path that they measure.
"""

import random
import re
from collections import Counter
from decimal import Decimal

from benchmarks.common import parser, read_pairs, report
from seq2seq_hf import Translator
from seq2seq_hf.metrics import score_translations
from seq2seq_hf.training.translation.augmentation import misspell

LOOP = re.compile(r"(?i)\b(\w+)(?:\W+\1\b){2}|\b(\w+(?:\W+\w+){1,5})\W+\2\b")  # a word three times, or a phrase twice
NUMBER = re.compile(r"\d+(?:(?:[.,]|\s(?=\d{3}\b))\d+)*")
SCALES = {"trillion": 12, "billion": 9, "bn": 9, "million": 6, "m": 6, "thousand": 3, "k": 3}
SCALES |= {"万亿": 12, "千亿": 11, "百亿": 10, "亿": 8, "千万": 7, "百万": 6, "万": 4, "千": 3}
SCALED = re.compile(rf"(?i)(\d[\d,]*(?:\.\d+)?)[ 多余-]?({'|'.join(SCALES)})?(?![a-z])")
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
UNITS = {  # a symbol beside a number, and what may stand for it
    "%": "%|per ?cent|pour ?cent|prozent|百分",
    "$": r"\$|dollar|usd|[美加澳港]元",
    "€": "€|euro|欧元",
    "£": "£|pound|livre|pfund|gbp|英镑",
    "km": "km|kilom|公里|千米",
    "kg": "kg|kilo|公斤|千克",
    "cm": "cm|[cz]entim|厘米",
    "mm": "mm|millim|毫米",
    "mg": "mg|millig|毫克",
}


def extract_digits(text: str) -> str:
    return re.sub(r"\D", "", text)


def is_number_kept(number: re.Match[str], output: str) -> bool:
    """Accept the same digits, the 24-hour clock, a month's name, and the same value with another scale."""
    following = number.string[number.end() :]
    if extract_digits(number[0]) in {*map(extract_digits, NUMBER.findall(output)), *re.findall(r"\d+", output)}:
        return True
    if meridiem := re.match(r"(?i)(?::\d\d)? ?([ap])\.?m", following):
        hour = int(re.split(r"\D", number[0])[0]) % 12 + 12 * (meridiem[1].lower() == "p")
        return number[0] == "00" or str(hour) in re.findall(r"\d+", output)
    if following.lstrip().startswith("月") and number[0].isdecimal() and 1 <= int(number[0]) <= 12:
        return MONTHS[int(number[0]) - 1] in output.lower()
    values = [
        {
            Decimal(digits.replace(",", "")).scaleb(SCALES.get(scale.lower(), 0))
            for digits, scale in SCALED.findall(text)
        }
        for text in (number.string[number.start() : number.end() + 10], output)
    ]
    return not values[0].isdisjoint(values[1])


def count_losses(source: str, reference: str, output: str) -> Counter[str]:
    numbers = list(NUMBER.finditer(source))
    units = re.findall(r"[$€£](?=\d)|(?<=\d)(?:\s?[%$€£]|\s?(?:km|kg|cm|mm|mg)\b)", source)
    # A name: a capitalized word inside the sentence that the reference copies.
    names = [
        name for name in re.findall(r"(?<=[a-z,] )[A-Z][a-zà-ž]+\b", source) if re.search(rf"\b{name}\b", reference)
    ]
    return Counter(
        numbers=len(numbers),
        numbers_lost=sum(not is_number_kept(number, output) for number in numbers),
        units=len(units),
        units_lost=sum(not re.search(UNITS[unit.strip()], output.lower()) for unit in units),
        names=len(names),
        names_lost=sum(name not in output for name in names),
        loops=bool(LOOP.search(output) and not LOOP.search(source) and not LOOP.search(reference)),
        under_half=2 * len(output) < len(reference),
    )


def measure_length(texts: list[str], language: str) -> int:
    """Count words and punctuation marks or, in Chinese, characters."""
    return sum(len(re.findall(r"[A-Za-z\d]+|\S" if language == "zh" else r"\w+|\S", text)) for text in texts)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--model", default="en-fr")
    arguments.add_argument("--typos", action="store_true", help="also score with a typing error in each sentence")
    options = arguments.parse_args()
    translator = Translator.from_pretrained(options.model)
    for corpus, file in (("ntrex", "dev.tsv"), ("news", "test.tsv")):
        pairs = read_pairs(options.data / corpus / "-".join(translator.direction()) / file)
        sides = [list(side) for side in zip(*pairs, strict=True)]
        for (source, target), (sources, references) in zip(translator.directions, (sides, sides[::-1]), strict=False):
            outputs = translator.translate(sources, target, format="lines", check_language=False)
            figures = {
                "bleu": score_translations(outputs, references, target)["bleu"],
                "length_percent": 100 * measure_length(outputs, target) / measure_length(references, target),
            }
            if options.typos and corpus == "ntrex" and source != "zh":
                rng = random.Random(0)
                typed = translator.translate([misspell(text, rng) for text in sources], target, format="lines")
                figures["bleu_with_typo"] = score_translations(typed, references, target)["bleu"]
            report(
                f"{corpus} {source}-{target}",
                **figures,
                **sum(map(count_losses, sources, references, outputs), Counter()),
            )


if __name__ == "__main__":
    main()
