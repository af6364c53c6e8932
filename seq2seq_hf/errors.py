"""The error that the command line and the demo show as a plain message."""

import difflib
from collections.abc import Mapping
from typing import TYPE_CHECKING, get_args

if TYPE_CHECKING:
    from pydantic import BaseModel
    from pydantic_core import ErrorDetails


class UserError(ValueError):
    """A mistake that the user can mend. Its message names the cause and the remedy."""


class LanguageWarning(UserWarning):
    """A text seems to be in `language`, which is not the source language. `to` selects a direction from it, if any."""

    def __init__(self, description: str, language: str, to: str | None) -> None:
        super().__init__(description, language, to)
        self.description, self.language, self.to = description, language, to

    def __str__(self) -> str:
        return self.description + (f" Pass to={self.to!r}." if self.to else "")


def validated[Settings: "BaseModel"](settings: type[Settings], values: Mapping[str, object]) -> Settings:
    """Build `settings` from `values`, or name each setting that is misspelt or out of range."""
    from pydantic import ValidationError

    try:
        return settings.model_validate(values)
    except ValidationError as error:
        names = _setting_names(settings)
        raise UserError("\n".join(dict.fromkeys(_describe(problem, names) for problem in error.errors()))) from None


def _describe(problem: "ErrorDetails", names: list[str]) -> str:
    name = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        close = difflib.get_close_matches(str(problem["loc"][-1]), names, n=1)
        return f"There is no setting {name!r}." + (f" Did you mean {close[0]!r}?" if close else "")
    if problem["type"] == "missing":
        return f"{name} is required."
    if problem["type"] == "value_error":
        return str(problem["ctx"]["error"])
    return f"{name} is {problem['input']!r:.60}: {problem['msg'].replace('Input', 'it', 1)}."


def _setting_names(annotation: object) -> list[str]:
    """The names of a model's fields and of those nested in it."""
    fields = getattr(annotation, "model_fields", {})
    nested = [*get_args(annotation), *(field.annotation for field in fields.values())]
    return [*fields, *(name for inner in nested for name in _setting_names(inner))]
