"""Taking models and the demo to the Hugging Face Hub. Only files that are written here are ever uploaded."""

from seq2seq_hf.publish.repository import export, push
from seq2seq_hf.publish.space import deploy

__all__ = ["deploy", "export", "push"]
