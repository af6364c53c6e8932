"""A static Space in a real browser. Building one fetches ONNX Runtime Web with npm."""

import shutil

import pytest
from huggingface_hub import SpaceCard
from playwright.sync_api import expect, sync_playwright

from benchmarks.browser import CHROMIUM, serve_directory, translate_in_page
from seq2seq_hf import Translator, UserError, deploy, train_tokenizer
from seq2seq_hf.store.loading import Saved
from seq2seq_hf.store.saving import save_model
from tests.toys import ROOT, example_pairs, random_model

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (CHROMIUM and shutil.which("npm")), reason="needs Chromium and npm"),
]
TIMEOUT_MS = 120_000
FORMAT_1 = ROOT / "tests/store/format-1/translator"


@pytest.fixture(scope="module")
def classic_directories(tmp_path_factory):
    directories = []
    shapes = {
        "word": {"cell": "gru", "attention": "additive"},
        "character": {"cell": "rnn", "attention": "none", "start_from_encoder": True, "residual": False},
    }
    for level, shape in shapes.items():
        tokenizer = train_tokenizer([f"some words to learn from {index}" for index in range(20)], level, 40)
        model = random_model(vocab_size=len(tokenizer), **shape)
        model.lm_head.bias.data[0] += 3  # so that the word model writes <unk>
        directories.append(tmp_path_factory.mktemp(level))
        save_model(Saved(model, tokenizer, {}), directories[-1])
    return directories


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory, classic_directories):
    directory = tmp_path_factory.mktemp("site")
    deploy("someone/page", ["en-fr", FORMAT_1, *classic_directories], static=True, dry_run=directory)
    return directory


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def server(site_directory):
    with serve_directory(site_directory) as server:
        yield server


@pytest.fixture
def page(browser, server):
    """The loaded page, on a phone. It may raise no error, and ask no other host."""
    url, problems = f"http://127.0.0.1:{server.server_port}/", []
    with browser.new_context(viewport={"width": 360, "height": 740}) as context:
        context.on("request", lambda request: request.url.startswith(url) or problems.append(request.url))
        context.on("weberror", lambda error: problems.append(error.error))
        page = context.new_page()
        page.goto(url)
        expect(page.get_by_role("status")).to_have_text("Ready.", timeout=TIMEOUT_MS)
        yield page
    assert problems == []


def test_the_card_declares_a_static_space(site_directory):
    card = SpaceCard.load(site_directory / "README.md")
    assert (card.data.sdk, card.data.app_file) == ("static", "index.html")


def test_a_poem_model_is_refused(tmp_path):
    with pytest.raises(UserError, match="is a poem model, not a translator"):
        deploy("someone/page", "poems-zh", static=True, dry_run=tmp_path)


def test_the_form_translates_swaps_and_keeps_typed_text(page):
    text, translation = page.get_by_label("Text"), page.get_by_label("Translation")
    text.fill("The station costs 1,188.50 euros.\n\nSee https://example.org/red-house, {name} <img src=x>.")
    page.get_by_role("button", name="Translate").click()
    expect(page.get_by_role("button", name="Copy")).to_be_enabled(timeout=TIMEOUT_MS)
    french = translation.input_value()
    assert all(part in french for part in ("188,50", "\n\n", "https://example.org/red-house", "{name}", "<img src=x>"))
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.get_by_role("button", name="Swap").click()
    expect(page.get_by_role("button", name="Copy")).to_be_enabled(timeout=TIMEOUT_MS)
    assert text.input_value() == french and "1,188.50" in translation.input_value()
    text.fill("Merci.")
    expect(translation).to_have_value("")
    page.get_by_role("button", name="Swap").click()
    expect(text).to_have_value("Merci.")
    text.fill("a" * 100_001)
    page.get_by_role("button", name="Translate").click()
    expect(page.get_by_role("status")).to_contain_text("more than 100,000 characters")


def test_every_kind_of_model_and_direction_agrees_with_python(page, classic_directories):
    routes = [("en-fr", "fr"), ("en-fr", "en"), (FORMAT_1, "fr"), (FORMAT_1, "en")]
    routes += [(directory, None) for directory in classic_directories]
    for index, (model, to) in enumerate(routes):
        page.get_by_label("Text").fill("")
        page.get_by_label("Languages").select_option(index=index)
        sources = [*(pair[to == "en"] for pair in example_pairs(9)), "Some words for Zoë: 2.5 kg. Learn {name} too!"]
        expected = Translator.from_pretrained(model).translate(sources, to, num_beams=1, check_language=False)
        differences = {translate_in_page(page, source)[0] for source in sources} - set(expected)
        assert len(differences) <= (model == "en-fr"), (model, to)  # int8 rounding can break a tie either way


def test_the_page_works_and_reloads_offline(page, server):
    expected = translate_in_page(page, "Where is the station?")[0]
    page.evaluate("navigator.serviceWorker.ready.then(() => null)")
    server.shutdown()
    server.server_close()
    page.reload()
    assert translate_in_page(page, "Where is the station?")[0] == expected
    page.get_by_label("Languages").select_option(index=2)
    expect(page.get_by_role("status")).to_contain_text("Check the connection", timeout=TIMEOUT_MS)
