import gradio as gr
import pytest

from seq2seq_hf.ui.catalog import Catalog
from seq2seq_hf.ui.poems_tab import PoemsTab

DEFAULTS = {
    **{"form": "wujue", "keep": "", "start": "", "acrostic": "", "topic": "", "rhyme": "auto", "script": "auto"},
    **{"count": 2, "temperature": 0.8, "top_k": 100, "top_p": 1, "seed": "7", "repetition_penalty": 1.5},
    **{"model": "poems-zh", "keywords": ""},
}


@pytest.fixture(scope="module")
def tab():
    return PoemsTab(Catalog(["poems-zh"]))


def test_the_page_shows_the_librarys_poems_with_topic_glosses_and_how_to_replay(tab, poet):
    text, html = tab.compose_poems(**DEFAULTS | {"topic": "farewell", "keep": "1=山中无历日"})
    assert text == str(poet.compose("wujue", topic="farewell", keep={1: "山中无历日"}, count=2, seed=7))
    assert html.count("<article") == 2 and html.count(" checked") == 1
    for part in ("送别 (farewell)", 'data-pinyin="shān"', "data-meaning=", "Seed 7", "lines to keep: 1=山中无历日"):
        assert part in html


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"count": 9}, "at most 8"),
        ({"start": "<b>moon</b>"}, "not Chinese"),
        ({"start": "春" * 1001}, "the limit is 1,000"),
        ({"topic": {"a": 1}}, "must be a string"),
        ({"form": "<sonnet>"}, "form is"),
        ({"model": "other/model"}, "Choose a model"),
    ],
)
def test_bad_input_is_an_api_error_and_leaves_the_pages_poems(tab, arguments, message):
    with pytest.raises(gr.Error, match=message):
        tab.compose_poems(**DEFAULTS | arguments)
    html, poems = tab.show_poems(*(DEFAULTS | arguments).values())
    assert message in html and "<sonnet>" not in html and poems == gr.skip()


def test_the_checker_names_licences_and_the_text_that_it_set_aside(tab):
    html = tab.show_check("题西林壁<img src=x>\n横看成岭侧成峰，远近高低各不同。不识庐山真面目，只缘身在此山中。")
    assert all(part in html for part in ("No rule is broken", "neighbouring rhyme", "Not taken as verse: 题西林壁"))
    assert "<img" not in html
