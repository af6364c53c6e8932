"""Scores of translators and poem models, and the evaluation report. Nothing here needs the Hub."""

from seq2seq_hf.metrics.scoring import Scores, evaluate_poet, evaluate_translator, score_translations, trainer_metrics

__all__ = ["Scores", "evaluate_poet", "evaluate_translator", "score_translations", "trainer_metrics"]
