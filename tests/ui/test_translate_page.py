"""The Translate and Models tabs of `python app.py`, in a real browser."""

import os
import re
import sys

import pytest
from playwright.sync_api import expect

from benchmarks.server import serving
from seq2seq_hf import Translator
from tests.ui.actions import INJECTION, get_text_box, get_translation_box, open_tab, press_button, upload_file

pytestmark = pytest.mark.slow
SENTENCE = "My sister bought a red car."
SUBTITLES = "1\r\n00:00:01,000 --> 00:00:03,000\r\nThe café is open.\r\n\r\n"


def translate_text(page, text, translator, to=None, **options):
    get_text_box(page).fill(text)
    expect(get_translation_box(page)).to_have_value(expected := translator.translate(text, to, **options))
    return expected


def point_at_word(page, pane, word):
    span = page.locator(f"{pane} .mirror span").get_by_text(word, exact=True)
    span.scroll_into_view_if_needed()
    box = span.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def download_file(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=f"Download {name}").click()
    assert download.value.suggested_filename == name
    return download.value.path().read_bytes().decode()


def test_translation_follows_typing_and_languages(page, shipped):
    press_button(page, "Translate")
    expect(page.get_by_role("alert")).to_have_text("Type something to translate.")
    get_text_box(page).press_sequentially("Good night.", delay=40)
    expect(get_translation_box(page)).to_have_value(french := shipped.translate("Good night."))
    page.get_by_label("To", exact=True).click()
    page.keyboard.press("Escape")
    page.keyboard.press("Tab")
    assert get_translation_box(page).input_value() == french

    page.get_by_label("To", exact=True).select_option("Chinese")
    assert get_translation_box(page).input_value() != french
    translate_text(page, "I like tea.", Translator.from_pretrained("en-zh"))
    expect(page.get_by_label("Attention by word")).to_contain_text("茶")

    get_text_box(page).fill("a" * 5001)
    expect(page.get_by_role("alert")).to_contain_text("the limit is 5,000")
    expect(get_translation_box(page)).to_have_value("")
    get_text_box(page).fill(f"Look at {INJECTION} and {{{{this}}}}.")
    expect(get_translation_box(page)).to_have_value(re.compile("onerror"))


def test_typed_text_survives_swap_examples_and_a_network_cut(page, shipped):
    french = translate_text(page, SENTENCE, shipped)
    press_button(page, "Swap languages")
    expect(get_text_box(page)).to_have_value(french)
    expect(get_translation_box(page)).to_have_value(shipped.translate(french, "en"))
    press_button(page, "Swap languages")
    expect(get_text_box(page)).to_have_value(SENTENCE)
    page.get_by_role("group", name="Examples").get_by_role("button").first.click()
    press_button(page, "Restore my text")
    expect(get_text_box(page)).to_have_value(SENTENCE)

    page.context.set_offline(True)
    get_text_box(page).fill("Je suis là.")
    press_button(page, "Swap languages")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    page.context.set_offline(False)
    expect(get_translation_box(page)).to_have_value(english := shipped.translate("Je suis là.", "en"))

    open_tab(page, "Train")
    page.get_by_label("Name").fill("kept")
    page.reload()  # as Gradio does after a lost connection
    expect(get_text_box(page)).to_have_value("Je suis là.")
    expect(get_translation_box(page)).to_have_value(english)
    open_tab(page, "Train")
    expect(page.get_by_label("Name")).to_have_value("kept")


def test_words_link_to_their_sources_and_alternatives_replace_them(page, shipped):
    french = translate_text(page, f"🙂 Thank you. {SENTENCE}", shipped)
    point_at_word(page, ".target", "rouge")
    expect(page.locator(".source .linked").get_by_text("red")).to_be_attached()
    point_at_word(page, ".source", "sister")
    expect(page.locator(".target .linked").get_by_text("sœur")).to_be_attached()

    press_button(page, "Next sentence")
    best, second = page.locator(".sentence:visible .alternative span[dir]").all_text_contents()[:2]
    page.locator(".sentence:visible .alternative").nth(1).click()
    expect(get_translation_box(page)).to_have_value(french.replace(best, second))

    get_translation_box(page).press("ArrowRight")
    expect(page.locator(".target .linked")).to_have_count(1)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Copied")).to_be_focused()
    assert page.evaluate("navigator.clipboard.readText()") == french.replace(best, second)

    get_text_box(page).fill(" ".join(["the old man and the young woman walked to the market"] * 4))
    plot = page.locator(".sentence:visible .attention-plot")
    expect(plot).to_contain_text("market")
    plot.scroll_into_view_if_needed()
    plot.evaluate("plot => plot.scrollTo(1e4, 1e4)")
    expect(plot.locator("tbody th").last).to_be_in_viewport()
    expect(plot.locator("thead th").last).to_be_in_viewport()


def test_wrong_language_glossary_and_sampling(page, shipped):
    get_text_box(page).fill("Je voudrais un café avec du lait, s'il vous plaît.")
    press_button(page, "Translate from French")
    expect(page.get_by_label("To", exact=True)).to_have_value("en")
    page.get_by_label("From").select_option("English")

    page.get_by_text("Glossary", exact=True).click()
    page.get_by_label("Terms for English to French").fill("car, bagnole")
    assert "bagnole" in translate_text(page, SENTENCE, shipped, glossary={"car": "bagnole"})
    upload_file(page, "Use a CSV", "terms.csv", b"fr;en\r\ntacot;car\r\n")
    expect(get_translation_box(page)).to_have_value(re.compile("tacot"))
    press_button(page, "Remove terms.csv")
    page.get_by_label("Terms for English to French").clear()

    page.get_by_text("Decoding").click()
    page.get_by_role("radio", name="Sampling").check()
    expect(page.get_by_label("Length penalty")).to_be_hidden()
    page.get_by_label("Temperature").fill("2")
    page.get_by_label("Seed").fill("7")
    expect(page.get_by_text("Seed 7 gives this result again")).to_be_visible()
    expect(get_translation_box(page)).to_have_value(shipped.translate(SENTENCE, temperature=2, top_p=0.9, seed=7))


def test_document_result_belongs_to_the_file_and_languages_shown(page, shipped):
    translate_text(page, SENTENCE, shipped)
    upload_file(page, "Upload a document", "movie.srt", SUBTITLES.encode("cp1252"))
    expect(page.get_by_role("alert")).to_contain_text("Encoding list")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    page.get_by_label("Encoding", exact=True).select_option("cp1252")
    assert download_file(page, "movie.fr.srt") == shipped.translate(SUBTITLES, format="srt")

    text = "Good night.\n\n" * 400
    upload_file(page, "Upload a document", "letter.txt", text.encode())
    page.get_by_label("To", exact=True).select_option("German")
    press_button(page, "Translate")
    assert download_file(page, "letter.de.txt") == Translator.from_pretrained("en-de").translate(text)

    press_button(page, "Close")
    expect(get_text_box(page)).to_have_value(SENTENCE)
    expect(page.get_by_role("link", name="Download")).to_have_count(0)


@pytest.mark.parametrize(("color_scheme", "width"), [("light", 1200), ("dark", 390)])
def test_no_tab_has_a_serious_accessibility_finding(open_page, find_violations, color_scheme, width):
    page = open_page(color_scheme=color_scheme, viewport={"width": width, "height": 800})
    get_text_box(page).fill(f"{SENTENCE} Thank you.")
    for summary in page.locator("#translator summary").all():
        summary.click()
    expect(page.get_by_role("heading", name="Attention")).to_be_visible()
    assert find_violations(page) == []
    open_tab(page, "Poems")
    page.locator("button.primary:visible").first.click()
    expect(page.locator(".poem").first).to_be_visible()
    assert find_violations(page) == []
    open_tab(page, "Train")
    expect(page.locator("#data-report")).to_contain_text("Kept")
    assert find_violations(page) == []
    open_tab(page, "Models")
    for part in ('Translator.from_pretrained("en-fr")', "Licence", "BLEU"):
        expect(page.locator(".card:visible").first).to_contain_text(part)
    assert find_violations(page) == []


def test_space_contacts_no_other_site_and_offers_no_training(open_page, shipped):
    command = [sys.executable, "-m", "seq2seq_hf", "app", "--model", "en-fr"]
    with serving(command, env=os.environ | {"SPACE_ID": "someone/demo"}) as (url, _):
        page = open_page(url)
        translate_text(page, SENTENCE, shipped)
        assert not re.search(r"\bTrain\b", page.locator("body").inner_text())
        page.close()
