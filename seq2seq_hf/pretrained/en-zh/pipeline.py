"""The pipeline of the installed seq2seq-hf. An exported model has its own copy."""

from seq2seq_hf.model.pipeline import TranslationPipeline

__all__ = ["TranslationPipeline"]
