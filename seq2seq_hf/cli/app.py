"""The `app` command."""

from typing import Annotated

import typer

from seq2seq_hf.cli.options import ModelsOption


def app(
    model: ModelsOption = None,
    share: Annotated[bool, typer.Option("--share", help="Also serve it at a public link, with training off.")] = False,
) -> None:
    """Start the demo in the browser. GRADIO_SERVER_PORT and GRADIO_SERVER_NAME say where it listens."""
    from seq2seq_hf.ui import launch

    launch(model, share=share or None)
