"""A model's metadata, `metrics.json`: how it was made and how it scores. Its card is written from this."""

import json
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ValidationError

from seq2seq_hf.errors import UserError
from seq2seq_hf.store.folder import CONFIG, METRICS, edit_config, find_model

NON_COMMERCIAL_LICENSE = "cc-by-nc-4.0"

type Origin = Literal["human", "synthetic", "model-written", "generated"]
"""`synthetic`: a teacher model translated one side. `generated`: a program produced both sides."""


class CorpusFacts(BaseModel):
    weight: float = 1.0
    name: str | None = None
    terms: str | None = None
    non_commercial: bool = False
    license: str | None = None
    """The Hub licence that the model gets if all of its corpora give the same one."""
    origin: Origin = "human"
    teacher: str | None = None
    """For a synthetic corpus: the model that translated it, with that model's terms."""


class Stage(BaseModel):
    """One stage of training. A zero is an unknown value, and is left off the card."""

    description: str | None = None
    hardware: str | None = None
    pairs: int = 0
    steps: int = 0
    epochs: float = 0
    seconds: float = 0


class Peer(BaseModel):
    """Another system, for comparison."""

    name: str
    direction: str
    bleu: dict[str, float]
    """By the name of the test set."""


class Facts(Stage):
    """The inherited fields describe the last stage. All have defaults: a plain Trainer saves no such file."""

    finished: bool = True
    dev: dict[str, Any] = {}
    """A translator's scores by direction, or a poem model's perplexity."""
    tests: dict[str, dict[str, Any]] = {}
    """The same, by the name of the test set."""
    fine_tuning: dict[str, Any] = {}
    """`in_domain` and `general` scores, each `before` and `after`, by direction; and `fine_tuned_weight`."""
    peer: Peer | None = None
    parameters: int = 0
    corpora: list[CorpusFacts] = []
    fine_tuned_from: str | None = None
    inherited_corpora: list[CorpusFacts] = []
    """Those of the models that this one builds on, whose terms still apply."""
    earlier_stages: list[Stage] = []
    method: str | None = None
    """Free text on how the model was made. Blank lines separate paragraphs."""
    license: str | None = None
    license_name: str | None = None
    license_link: str | None = None
    weak_at: str | None = None
    tokens_per_second: int = 0
    bf16: bool | None = None
    history: list[dict[str, float]] = []

    @classmethod
    def read(cls, model_directory: Path) -> Self:
        file = model_directory / (METRICS if (model_directory / METRICS).is_file() else CONFIG)
        try:
            if file.name == METRICS:
                return cls.model_validate_json(file.read_bytes())
            return cls(inherited_corpora=json.loads(file.read_bytes()).get("trained_on", []))
        except ValidationError as error:
            problem = error.errors()[0]
            detail = ": ".join([*map(str, problem["loc"]), problem["msg"]])
            raise UserError(f"{file} is damaged ({detail}). Fix it, or copy the model again.") from error
        except (OSError, ValueError, AttributeError) as error:
            raise UserError(f"{file} is damaged. Copy the model again.") from error

    @classmethod
    def inherited_from(cls, base: str | Path | None) -> dict[str, Any]:
        """Return the fields that a model inherits from the model `base`, which it is fine-tuned from."""
        if not base:
            return {}
        name = Path(base).resolve().name if Path(base).expanduser().exists() else str(base)
        facts = cls.read(find_model(base))
        last_stage = facts.last_stage
        last_stage.description = " ".join(filter(None, [facts.description, facts.method])) or None
        return {
            "fine_tuned_from": name,
            "inherited_corpora": facts.all_corpora,
            "earlier_stages": [*facts.earlier_stages, last_stage],
        }

    def write(self, model_directory: Path) -> None:
        """Write `metrics.json`, and copy the data's terms into the config, which `save_pretrained` preserves."""
        (model_directory / METRICS).write_text(self.model_dump_json(), encoding="utf-8")
        terms = [corpus.model_dump(exclude={"weight"}, exclude_defaults=True) for corpus in self.all_corpora]
        edit_config(model_directory, trained_on=terms)

    @property
    def last_stage(self) -> Stage:
        return Stage(**self.model_dump(include=set(Stage.model_fields)))

    @property
    def all_corpora(self) -> list[CorpusFacts]:
        return [*self.corpora, *self.inherited_corpora]

    @property
    def is_non_commercial(self) -> bool:
        return any(corpus.non_commercial for corpus in self.all_corpora)

    @property
    def hub_license(self) -> str:
        if self.license or self.is_non_commercial:
            return self.license or NON_COMMERCIAL_LICENSE
        # Without corpora of its own, the model was trained further elsewhere, on unknown data.
        licenses = {corpus.license for corpus in self.all_corpora} if self.corpora else set()
        return (licenses.pop() if len(licenses) == 1 else None) or "unknown"

    @property
    def weakness(self) -> str:
        return self.weak_at or "text that is unlike its training data"

    def summary(self, rows: str) -> str:
        """Return one line on what the model was trained on, in `rows` such as `poems`, and what it is weak at."""
        names = list(dict.fromkeys(corpus.name for corpus in self.corpora if corpus.name))
        sources = f" from {len(names)} corpora" if len(names) > 4 else f" ({'; '.join(names)})" if names else ""
        data = f"Trained on {self.pairs:,} {rows}{sources}. " if self.pairs else ""
        return f"{data}Weak at {self.weakness}."
