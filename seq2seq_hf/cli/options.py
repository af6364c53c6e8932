"""Options that several commands share."""

from typing import Annotated, Any

import typer
from typer.core import TyperCommand

ModelOption = Annotated[str, typer.Option("--model", metavar="MODEL", help="A shipped name, a folder or a Hub id.")]
ModelsOption = Annotated[
    list[str] | None,
    typer.Option("--model", metavar="MODEL...", help="The models to offer.", show_default="those shipped"),
]
ToOption = Annotated[
    str | None, typer.Option("--to", metavar="LANG", help="The target language.", show_default="the model's second")
]
BeamsOption = Annotated[
    int | None, typer.Option("--beams", metavar="N", help="The beam size; 1 is greedy.", show_default="the model's")
]
ExactOption = Annotated[bool, typer.Option("--exact", help="Score every token and drop no beam early. Slower.")]
DeviceOption = Annotated[str, typer.Option("--device", help="Where to run the model, such as cuda.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


class SeveralValuesCommand(TyperCommand):
    """Reads `--data a b` as `--data a --data b`, so that a shell's `train.*` works."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        repeatable = {name for parameter in self.params if parameter.multiple for name in parameter.opts}
        spelled_out: list[str] = []
        option = None
        for argument in args:
            if argument.startswith("-"):
                option = argument.partition("=")[0]
            elif option in repeatable and spelled_out[-1] != option:
                spelled_out.append(option)
            spelled_out.append(argument)
        return super().parse_args(ctx, spelled_out)
