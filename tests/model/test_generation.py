import json

import pytest
import torch
from transformers import AutoModelForSeq2SeqLM, LogitsProcessor, LogitsProcessorList

from seq2seq_hf import RnnSeq2SeqConfig
from seq2seq_hf.padding import padded
from tests.toys import END, PAD, SHAPES, VARIANTS, random_model, run_python

ALL_SHAPES = SHAPES | VARIANTS
SOURCES = [[7, END], [5, 9, 11, 4, 20, 6, 8, 13, 17, END], [12, 6, 6, END]]
BATCH = {"input_ids": padded(SOURCES, PAD), "attention_mask": (padded(SOURCES, PAD) != PAD).long()}
SEARCHES = {"greedy": {}, "beam": {"num_beams": 4, "num_return_sequences": 2}, "sampling": {"do_sample": True}}


@pytest.fixture(params=ALL_SHAPES)
def model(request):
    return random_model(**ALL_SHAPES[request.param])


def written(row):
    ids = row.tolist()[1:]
    return ids[: ids.index(END) + 1] if END in ids else ids


def generate(model, inputs=BATCH, **options):
    torch.manual_seed(1)
    return model.generate(**inputs, max_new_tokens=10, **options)


@pytest.mark.parametrize("beams", [1, 5])
def test_batched_equals_single(model, beams):
    together = generate(model, num_beams=beams)
    logits = model(**BATCH, decoder_input_ids=together).logits
    for index, source in enumerate(SOURCES):
        alone = {"input_ids": torch.tensor([source])}
        assert written(generate(model, alone, num_beams=beams)[0]) == written(together[index])
        torch.testing.assert_close(
            model(**alone, decoder_input_ids=together[[index]]).logits[0], logits[index], atol=1e-4, rtol=0
        )


@pytest.mark.parametrize("search", SEARCHES)
def test_cached_equals_uncached(model, search):
    assert generate(model, **SEARCHES[search]).equal(generate(model, use_cache=False, **SEARCHES[search]))


def test_a_beams_score_equals_its_teacher_forced_score(model):
    found = generate(model, num_beams=4, num_return_sequences=4, return_dict_in_generate=True, output_scores=True)
    for index, (row, score) in enumerate(zip(found.sequences, found.sequences_scores, strict=True)):
        loss = model(torch.tensor([SOURCES[index // 4]]), labels=torch.tensor([written(row)])).loss
        assert -loss.item() == pytest.approx(score.item(), abs=1e-4)


def test_each_token_costs_the_same(model):
    lengths, encodings = [], []
    model.decoder.register_forward_pre_hook(lambda _, inputs: lengths.append(inputs[0].shape[1]))
    model.encoder.register_forward_hook(lambda *_: encodings.append(1))
    generate(model, num_beams=2, min_new_tokens=10)
    assert (lengths, encodings) == ([1] * 10, [1])


def test_attentions_match_teacher_forcing_and_ignore_padding():
    model = random_model()
    found = generate(
        model, return_dict_in_generate=True, output_attentions=True, output_hidden_states=True, min_new_tokens=10
    )
    stepwise = torch.cat([step[-1] for step in found.cross_attentions], dim=2)
    whole = model(**BATCH, decoder_input_ids=found.sequences[:, :-1], output_attentions=True).cross_attentions[-1]
    torch.testing.assert_close(stepwise, whole, atol=1e-5, rtol=0)
    torch.testing.assert_close(whole[0, :, :, :2].sum(dim=-1), torch.ones(2, 10))
    assert len(found.encoder_hidden_states) == len(found.decoder_hidden_states[0]) == 3


def test_logits_processors_and_streamers_take_part():
    class OnlySeven(LogitsProcessor):
        def __call__(self, input_ids, scores):
            return scores.index_fill(1, torch.tensor([7]), 1e9)

    class Recorder(list):
        def put(self, ids):
            self.extend(ids.flatten().tolist())

        def end(self):
            self.append("end")

    options = {"logits_processor": LogitsProcessorList([OnlySeven()]), "streamer": Recorder()}
    generate(random_model(), {"input_ids": torch.tensor(SOURCES[:1])}, **options)
    assert options["streamer"] == [3, *[7] * 10, "end"]


def test_left_padding_is_refused():
    with pytest.raises(ValueError, match="padding on the right"):
        random_model()(torch.tensor([[PAD, 5, END]]), labels=torch.tensor([[END]]))


@pytest.mark.parametrize("shape", [{}, VARIANTS["classic"]])
def test_the_vocabulary_can_be_resized(shape):
    model = random_model(**shape)
    labels = torch.tensor([[5, 6, END]] * 3)
    before = model(**BATCH, labels=labels).logits
    model.resize_token_embeddings(30, mean_resizing=False)
    torch.testing.assert_close(model(**BATCH, labels=labels).logits[..., :24], before)
    assert model(torch.tensor([[29, END]]), labels=torch.tensor([[29, END]])).loss.isfinite()


RELOAD = """
import json, sys, torch, seq2seq_hf.model
from pathlib import Path
from transformers import AutoModelForSeq2SeqLM
models = {folder.name: AutoModelForSeq2SeqLM.from_pretrained(folder) for folder in Path(sys.argv[1]).iterdir()}
ids = torch.tensor(json.loads(sys.argv[2]))
print(json.dumps({name: model(ids, decoder_input_ids=ids).logits.tolist() for name, model in models.items()}))
"""


def test_reloaded_in_a_new_process_equals_saved(tmp_path):
    ids, expected = BATCH["input_ids"], {}
    for name, shape in ALL_SHAPES.items():
        model = random_model(**shape)
        model.save_pretrained(tmp_path / name)
        expected[name] = model(ids, decoder_input_ids=ids).logits
    reloaded = json.loads(run_python(RELOAD, tmp_path, ids.tolist()))
    torch.testing.assert_close({name: torch.tensor(logits) for name, logits in reloaded.items()}, expected)


def test_an_unknown_format_version_is_refused(tmp_path):
    random_model().save_pretrained(tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    assert config["format_version"] == 2
    (tmp_path / "config.json").write_text(json.dumps(config | {"format_version": 99}))
    with pytest.raises(ValueError, match=r"format 99.*Upgrade"):
        AutoModelForSeq2SeqLM.from_pretrained(tmp_path)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cell": "lstn"}, "choose one of lstm"),
        ({"attention": "none"}, "never see the source"),
        ({"hidden_size": 30}, "multiple of attention_heads"),
        ({"encoder_layers": 0}, "at least 1"),
        ({"dropout": 1.5}, "dropout"),
    ],
)
def test_an_impossible_shape_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        RnnSeq2SeqConfig(**settings)
