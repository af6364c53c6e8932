"""The Hugging Face model classes. Importing this package registers them with the Auto classes.

Its modules are flat siblings that import only torch and transformers, so that they can travel with a model. The
pipeline imports more of this package, which is copied with it.
"""

from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from seq2seq_hf.store.bundling import bundle_pipeline

from .configuration import RnnLMConfig, RnnSeq2SeqConfig
from .language_model import RnnForCausalLM
from .seq2seq import RnnForSeq2SeqLM
from .tokenization import RnnTokenizer

for config, model, auto in (
    (RnnSeq2SeqConfig, RnnForSeq2SeqLM, AutoModelForSeq2SeqLM),
    (RnnLMConfig, RnnForCausalLM, AutoModelForCausalLM),
):
    AutoConfig.register(config.model_type, config, exist_ok=True)  # in place of its placeholder
    auto.register(config, model)
    # With this, save_pretrained() copies these modules beside the weights.
    config.register_for_auto_class()
    model.register_for_auto_class(auto.__name__)
AutoTokenizer.register(RnnSeq2SeqConfig, RnnTokenizer)
RnnTokenizer.register_for_auto_class()
RnnForSeq2SeqLM.save_hooks = (bundle_pipeline,)

__all__ = ["RnnForCausalLM", "RnnForSeq2SeqLM", "RnnLMConfig", "RnnSeq2SeqConfig", "RnnTokenizer"]
