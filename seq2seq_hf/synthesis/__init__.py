"""Synthetic parallel data: a teacher model translates monolingual text into training pairs."""

from seq2seq_hf.synthesis.run import SynthesisResult, synthesize

__all__ = ["SynthesisResult", "synthesize"]
