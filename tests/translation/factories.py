"""Directions and model data for searching with an untrained model and no tokenizer."""

import numpy as np

from seq2seq_hf.store.loading import ModelData
from seq2seq_hf.store.weights import copy_weights
from seq2seq_hf.text.processing import TextRules
from seq2seq_hf.text.profile import LanguageProfile, LengthLimits
from seq2seq_hf.translation.direction import Direction
from tests.toys import END, PAD, START


def build_direction(marker_ids=(4, 5), min_ratio=0.5, max_ratio=1.5, long_ratio=0.0):
    rules = TextRules(LanguageProfile(lengths=LengthLimits(min_ratio, max_ratio, long_ratio)), LanguageProfile(), [])
    return Direction("a", "b", rules, START, END, None, np.array(marker_ids), np.array([0, PAD, START]))


def build_model_data(model, shortlists=None):
    return ModelData("random", model.config.to_dict(), {}, copy_weights(model), None, {}, shortlists or {})
