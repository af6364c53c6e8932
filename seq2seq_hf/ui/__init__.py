"""The Gradio demo: thin tabs over the library."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from seq2seq_hf.ui.demo import build_demo, launch

__all__ = ["build_demo", "launch"]


def __getattr__(name: str) -> Any:
    """Import Gradio on first use, so that the training process starts without it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from seq2seq_hf.ui import demo

    return getattr(demo, name)
