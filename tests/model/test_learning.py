import pytest
import torch
from datasets import Dataset
from transformers import DataCollatorForSeq2Seq, Seq2SeqTrainer, Seq2SeqTrainingArguments

from seq2seq_hf import RnnForSeq2SeqLM, RnnSeq2SeqConfig, Translator, train_tokenizer
from seq2seq_hf.metrics import trainer_metrics
from tests.toys import END, SHAPES, example_pairs


def reversals(count):
    symbols, end = torch.randint(4, 10, (count, 4)), torch.full((count, 1), END)
    return torch.cat([symbols, end], dim=1), torch.cat([symbols.flip(1), end], dim=1)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_tiny_model_learns_to_reverse_and_fails_on_shuffled_sources(shape):
    torch.manual_seed(0)
    config = RnnSeq2SeqConfig(vocab_size=10, hidden_size=32, encoder_layers=1, dropout=0, **SHAPES[shape])
    model = RnnForSeq2SeqLM(config)
    rate, steps = (0.003, 900) if shape == "rnn-none" else (0.01, 250)  # no gates and no attention: the hard way
    optimizer = torch.optim.Adam(model.parameters(), rate, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    for _ in range(steps):
        sources, targets = reversals(48)
        optimizer.zero_grad()
        model(sources, labels=targets).loss.backward()
        optimizer.step()
        schedule.step()

    def accuracy(inputs):
        outputs = model.eval().generate(inputs, min_new_tokens=4, max_new_tokens=4)
        return (outputs[:, 1:] == targets[:, :4]).all(dim=1).float().mean()

    sources, targets = reversals(200)
    assert accuracy(sources) > 0.9
    assert accuracy(sources.roll(1, dims=0)) < 0.05


def plain_trainer(tmp_path, pairs, level, **arguments):
    tokenizer = train_tokenizer([text for pair in pairs for text in pair], level, 300, min_text_count=1)
    dataset = Dataset.from_list([dict(tokenizer(source, text_target=target)) for source, target in pairs])
    torch.manual_seed(0)
    model = RnnForSeq2SeqLM(RnnSeq2SeqConfig(vocab_size=len(tokenizer), hidden_size=64, encoder_layers=1, dropout=0))
    defaults = {"learning_rate": 0.01, "predict_with_generate": True, "save_strategy": "no", "use_cpu": True}
    return Seq2SeqTrainer(
        model,
        Seq2SeqTrainingArguments(tmp_path, disable_tqdm=True, **defaults | arguments),
        DataCollatorForSeq2Seq(tokenizer, model=model),
        train_dataset=dataset,
        eval_dataset=dataset,
        processing_class=tokenizer,
        compute_metrics=trainer_metrics(tokenizer, "fr"),
    )


def test_a_plain_trainer_learns_fifty_pairs_from_their_sources(tmp_path):
    pairs = example_pairs(50)
    trainer = plain_trainer(
        tmp_path, pairs, "subword", max_steps=120, per_device_train_batch_size=25, label_smoothing_factor=0.1
    )
    trainer.train()
    learned = trainer.evaluate()
    assert learned["eval_bleu"] > 95
    dataset = trainer.train_dataset
    sources = {column: dataset[column][:][1:] + dataset[column][:][:1] for column in ("input_ids", "attention_mask")}
    shuffled = trainer.evaluate(Dataset.from_dict({**sources, "labels": dataset["labels"][:]}))
    assert shuffled["eval_loss"] > learned["eval_loss"] + 1

    trainer.save_model(tmp_path / "saved")
    assert Translator.from_pretrained(tmp_path / "saved").translate(pairs[0][0]) == pairs[0][1]


def test_evaluation_copes_with_ragged_batches_and_long_targets(tmp_path):
    long = "Voici une phrase qui est bien plus longue que vingt signes, et que rien ne doit couper trop."
    trainer = plain_trainer(
        tmp_path, [("a", "Oui"), ("b", long)], "character", max_steps=80, per_device_eval_batch_size=1
    )
    trainer.train()
    assert trainer.evaluate()["eval_chrf"] == 100


def test_accumulation_in_a_plain_trainer_matches_one_batch(tmp_path):
    def gradient_norm(size, parts):
        options = {"per_device_train_batch_size": size, "gradient_accumulation_steps": parts}
        trainer = plain_trainer(tmp_path, example_pairs(8), "word", max_steps=1, logging_steps=1, **options)
        trainer.train()
        return trainer.state.log_history[0]["grad_norm"]

    assert gradient_norm(2, 4) == pytest.approx(gradient_norm(8, 1), rel=1e-4)
