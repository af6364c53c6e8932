"""The Train tab of `python app.py`, in a real browser."""

import re
import shutil
import time
import zipfile

import pytest
from playwright.sync_api import expect

from seq2seq_hf import Translator
from seq2seq_hf.store.facts import Facts
from tests.toys import ROOT, example_pairs
from tests.ui.actions import INJECTION, choose_option, get_text_box, get_translation_box, open_tab, press_button

pytestmark = pytest.mark.slow
SENTENCE = "My sister wants to swim today."
PRIVATE_WORD = "Quillfeather"


def upload_pairs(page, name, rows):
    content = "".join("\t".join(row) + "\n" for row in rows).encode()
    page.locator("#pairs-upload input[type=file]").set_input_files({"name": name, "mimeType": "", "buffer": content})


def find_private_files(directory):
    paths = (path for name in ("tmp", "cache") for path in (directory / name).rglob("*") if path.is_file())
    return [path for path in paths if PRIVATE_WORD.encode() in path.read_bytes()]


def test_upload_train_stop_use_download_and_publish(open_page, server_directory, hub, find_violations, tmp_path):
    page, other_page = open_page(), open_page()
    open_tab(page, "Train")
    open_tab(other_page, "Train")
    pairs = [(f"Look {INJECTION}", f"Voir {INJECTION}"), *example_pairs(300), (f"Hi {PRIVATE_WORD}.", "Salut à toi.")]
    upload_pairs(page, "mine.tsv", [(target, source) for source, target in pairs])
    expect(page.locator("#data-report")).to_contain_text("mine.tsv looks swapped")
    press_button(page, "⇄ Swap columns")
    expect(page.locator("#data-report")).to_contain_text("Kept")
    expect(page.locator("#data-report th")).to_have_text(["Source: English", "Target: French"])
    expect(page.locator("#data-report td").first).to_have_text(pairs[0][0])

    page.get_by_label("Name").fill("mine")
    page.get_by_label("Train both directions").check()
    press_button(page, "Start training")
    expect(other_page.locator("#progress")).to_contain_text("Training mine")
    expect(other_page.get_by_role("button", name="Start training")).to_be_disabled()
    other_page.close()
    expect(page.locator("#progress .samples td").first).to_have_text("5")
    press_button(page, "Stop early and save")
    expect(page.locator("#progress")).to_contain_text("Saved as runs/mine.")
    expect(page.get_by_label("Trained model")).to_have_value(re.compile("runs/mine: English to French and back, dev"))
    page.get_by_text("Model card").click()
    expect(page.locator("#runs .prose.card")).to_contain_text('Translator.from_pretrained("runs/mine")')
    expect(page.locator("#runs .prose.card")).to_contain_text("Dev set")

    page.get_by_text("Publish on the Hugging Face Hub").click()
    page.get_by_label("Repository").fill("someone/mine")
    press_button(page, "Publish")
    expect(page.locator("#publication")).to_contain_text("Published at")
    assert hub.created["models", "someone/mine"]["visibility"] == "private"
    assert find_violations(page) == []

    with page.expect_download() as download:
        press_button(page, "Download the model")
    zipfile.ZipFile(download.value.path()).extractall(tmp_path)
    press_button(page, "Use it in Translate")
    expect(page.get_by_label("Model", exact=True)).to_have_value("runs/mine")
    get_text_box(page).fill(SENTENCE)
    expect(get_translation_box(page)).to_have_value(Translator.from_pretrained(tmp_path / "mine").translate(SENTENCE))

    assert len(find_private_files(server_directory)) == 1  # the upload, which the open page still lists
    page.close()
    deadline = time.monotonic() + 60
    while find_private_files(server_directory) and time.monotonic() < deadline:
        time.sleep(0.2)
    assert find_private_files(server_directory) == []


def test_fine_tune_a_shipped_model_and_compare(page, server_directory):
    open_tab(page, "Train")
    upload_pairs(page, "few.tsv", example_pairs(300))
    expect(page.locator("#data-report")).to_contain_text("Kept 300")
    choose_option(page, "Start from", "en-fr")
    page.get_by_label("Name").fill("tuned")
    press_button(page, "Start training")
    expect(page.locator("#progress")).to_contain_text("Training tuned")
    press_button(page, "Stop early and save")
    expect(page.get_by_label("Trained model")).to_have_value(re.compile("runs/tuned"))
    assert Facts.read(server_directory / "runs/tuned").fine_tuned_from == "en-fr"
    choose_option(page, "Compare with", "en-fr")
    expect(page.locator("#comparison th[scope=col]").nth(2)).to_have_text("en-fr")
    expect(page.locator("#comparison")).to_contain_text("BLEU, all sentences")


def test_earlier_runs_are_offered_only_to_this_machine(open_page, server_directory):
    shutil.copytree(ROOT / "seq2seq_hf/pretrained/en-fr", server_directory / "runs/earlier")
    page = open_page()
    page.get_by_label("Model", exact=True).select_option("runs/earlier")
    open_tab(page, "Train")
    choose_option(page, "Trained model", "runs/earlier")

    forwarded_page = open_page(extra_http_headers={"x-forwarded-for": "192.0.2.7"})
    get_text_box(forwarded_page).fill(SENTENCE)
    expect(get_translation_box(forwarded_page)).not_to_have_value("")
    expect(forwarded_page.get_by_role("tab", name="Train")).to_have_count(0)
    assert "runs/earlier" not in forwarded_page.content()


def test_lesson_shows_that_attention_helps_long_sentences(open_page, find_violations):
    page = open_page(color_scheme="dark")
    open_tab(page, "Train")
    page.get_by_text("Lesson: what does attention add?").click()
    press_button(page, "Train with and without attention")
    row = page.locator("#comparison tr", has_text="BLEU, long sentences")
    expect(page.locator("#comparison")).to_contain_text("runs/without-attention", timeout=600_000)
    with_attention, without_attention = map(float, row.locator("td").all_text_contents()[1:])
    assert with_attention > without_attention + 15
    assert find_violations(page) == []
