"""What transformers users expect of any sequence-to-sequence model and its tokenizer."""

import pytest
import torch
from transformers import (
    AutoTokenizer,
    DataCollatorForSeq2Seq,
    Seq2SeqTrainer,
    Seq2SeqTrainingArguments,
)
from transformers.modeling_outputs import BaseModelOutput

from seq2seq_hf.store.loading import load_model
from seq2seq_hf.store.saving import save_model
from tests.toys import END, PAD, ROOT, VARIANTS, random_model

SOURCE_IDS = torch.tensor([[5, 6, 7, END], [8, END, PAD, PAD]])
MASK, LABELS = SOURCE_IDS != PAD, torch.tensor([[9, 10, END], [11, END, -100]])


@pytest.fixture(scope="module")
def run_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("run")
    save_model(load_model(ROOT / "tests/store/format-1/translator"), directory)
    return directory


@pytest.mark.parametrize("shape", [{}, *VARIANTS.values()])
@torch.no_grad()
def test_embeddings_and_encoder_outputs_can_replace_the_ids(shape):
    model = random_model(**shape)
    encoded = model.get_encoder()(SOURCE_IDS, MASK)
    replacements = [{"inputs_embeds": model.get_input_embeddings()(SOURCE_IDS)}, {"encoder_outputs": encoded}]
    replacements.append({"encoder_outputs": model.get_encoder()(SOURCE_IDS, MASK, return_dict=False)})
    if not model.config.start_from_encoder:
        replacements += [{"encoder_outputs": outputs} for outputs in ((encoded[0],), BaseModelOutput(encoded[0]))]
    expected_logits, options = model(SOURCE_IDS, labels=LABELS).logits, {"num_beams": 2, "max_new_tokens": 5}
    for inputs in replacements:
        torch.testing.assert_close(model(**inputs, attention_mask=MASK, labels=LABELS).logits, expected_logits)
        assert model.generate(**inputs, attention_mask=MASK, **options).equal(model.generate(SOURCE_IDS, **options))
    embeddings = model.decoder.embedding.tokens(model.prepare_decoder_input_ids_from_labels(LABELS))
    torch.testing.assert_close(model(SOURCE_IDS, decoder_inputs_embeds=embeddings).logits, expected_logits)


def test_a_missing_input_is_named():
    model = random_model(start_from_encoder=True)
    with pytest.raises(ValueError, match="token ids or their embeddings"):
        model(labels=LABELS)
    with pytest.raises(ValueError, match="needs last_states"):
        model(encoder_outputs=(model.encoder(SOURCE_IDS)[0],), labels=LABELS)


@pytest.mark.parametrize("label_smoothing_factor", [0, 0.1])
def test_the_stock_collator_and_trainer_follow_the_tokenizers_languages(
    run_directory, tmp_path, label_smoothing_factor
):
    model, start_ids = load_model(run_directory).model, set()
    tokenizer = AutoTokenizer.from_pretrained(run_directory, src_lang="fr", tgt_lang="en")
    dataset = [dict(tokenizer("Il pleut.", text_target="It rains.")), dict(tokenizer("Oui.", text_target="Yes."))]
    model.decoder.register_forward_pre_hook(
        lambda _, inputs: None if inputs[1].length else start_ids.update(inputs[0][:, 0].tolist())
    )
    settings = {"max_steps": 1, "predict_with_generate": True, "generation_max_length": 4, "save_strategy": "no"}
    arguments = Seq2SeqTrainingArguments(
        tmp_path, use_cpu=True, label_smoothing_factor=label_smoothing_factor, **settings
    )
    trainer = Seq2SeqTrainer(
        model, arguments, DataCollatorForSeq2Seq(tokenizer, model), dataset, processing_class=tokenizer
    )
    trainer.train()
    trainer.predict(dataset)
    assert start_ids == {tokenizer.convert_tokens_to_ids("<2en>")}


def test_languages_can_be_attributes_or_arguments_and_are_checked(run_directory):
    model, tokenizer, _ = load_model(run_directory)
    to_english = tokenizer.convert_tokens_to_ids("<2en>")
    assert list(tokenizer("Oui.")) == ["input_ids", "attention_mask"]
    assert tokenizer(["Oui.", "Non."], tgt_lang="en")["decoder_start_token_id"] == [to_english] * 2
    tokenizer.src_lang = "fr"
    assert model.generate(**tokenizer("Oui.", return_tensors="pt"), max_new_tokens=1)[0, 0] == to_english
    for languages in ({"tgt_lang": "de"}, {"src_lang": "de", "tgt_lang": "en"}, {"src_lang": "en", "tgt_lang": "en"}):
        with pytest.raises(ValueError, match="Give two of its languages: en, fr"):
            tokenizer("Oui.", **languages)
