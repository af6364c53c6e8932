"""How to choose among translations."""

import dataclasses
import difflib
import math
from collections.abc import Mapping
from typing import Any, Self

from seq2seq_hf.errors import UserError
from seq2seq_hf.sampling import MAX_SEED, MAX_TEMPERATURE, MIN_TEMPERATURE, new_seed

MAX_BEAMS = 64
_ABOVE_ZERO = math.ulp(0)
_RANGES: dict[str, tuple[type, float, float]] = {
    "num_beams": (int, 1, MAX_BEAMS),
    "length_penalty": (float, -5, 5),
    "repetition_penalty": (float, _ABOVE_ZERO, 10),
    "no_repeat_ngram_size": (int, 0, math.inf),
    "max_new_tokens": (int, 1, math.inf),
    "do_sample": (bool, False, True),
    "temperature": (float, MIN_TEMPERATURE, MAX_TEMPERATURE),
    "top_k": (int, 0, math.inf),
    "top_p": (float, _ABOVE_ZERO, 1),
    "seed": (int, 0, MAX_SEED),
}


@dataclasses.dataclass(frozen=True)
class Decoding:
    """Greedy with one beam, beam search with more, or sampling. The names are those of `generate()`.

    It is validated without pydantic, which an exported pipeline lacks and whose import would slow every start.
    """

    num_beams: int = 1
    length_penalty: float = 1.0
    repetition_penalty: float = 1.0
    no_repeat_ngram_size: int = 0
    max_new_tokens: int | None = None  # for each sentence; its length is limited anyway
    do_sample: bool = False
    temperature: float = 1.0
    top_k: int = 0
    top_p: float = 1.0
    seed: int | None = None

    @classmethod
    def resolve(cls, given: Mapping[str, Any], model_defaults: Mapping[str, Any]) -> Self:
        """Fill in what is not `given` from a generation config. A temperature, top-k or top-p means sampling."""
        values = {name: _validate_option(name, value) for name, value in given.items() if value is not None}
        if values.setdefault("do_sample", not values.keys().isdisjoint({"temperature", "top_k", "top_p"})):
            if values.get("num_beams", 1) > 1:
                raise UserError(
                    "Sampling and beam search exclude each other. Leave out the beams or the sampling options."
                )
            values.setdefault("seed", new_seed())
            return cls(**values)
        for name in ("num_beams", "length_penalty"):
            if name not in values and model_defaults.get(name) is not None:
                values[name] = _validate_option(name, model_defaults[name])
        return cls(**values)


def _validate_option(name: str, value: Any) -> Any:
    if name not in _RANGES:
        matches = difflib.get_close_matches(name, _RANGES, n=1)
        raise UserError(f"There is no setting {name!r}." + (f" Did you mean {matches[0]!r}?" if matches else ""))
    value_type, minimum, maximum = _RANGES[name]
    try:
        if minimum <= value <= maximum and value_type(value) == value:
            return value_type(value)
    except (TypeError, ValueError, OverflowError):
        pass
    bounds = "above 0" if minimum == _ABOVE_ZERO else f"at least {minimum}"
    bounds += f" and at most {maximum}" if maximum < math.inf else ""
    expected = {int: f"an integer, {bounds}", float: f"a number, {bounds}", bool: "True or False"}[value_type]
    raise UserError(f"{name} is {value!r:.60}: it should be {expected}.")
