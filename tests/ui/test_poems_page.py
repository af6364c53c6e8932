"""The Poems tab in a real browser, at a phone's width."""

import re

import pytest
from playwright.sync_api import expect

from tests.ui.actions import open_tab, press_button

pytestmark = pytest.mark.slow


def test_ticks_belong_to_one_poem_an_error_keeps_the_poems_and_a_rewrite_can_be_replayed(page, find_violations):
    lines, ticks = page.locator("#poems .poem").first.locator(".line"), page.locator("#poems input:checked")

    def click_and_wait(name):
        previous = lines.all_text_contents()
        press_button(page, name)
        expect(lines).to_have_count(4)
        expect(lines).not_to_have_text(previous or ["-"])
        return lines.all_text_contents()

    open_tab(page, "Poems")
    page.get_by_label("Topic").fill("farewell")
    click_and_wait("Write")
    expect(page.locator("#poems .topic")).to_contain_text("送别 (farewell)")
    page.get_by_label("Keep line 1 of poem 1").check()
    page.get_by_label("Keep line 2 of poem 2").check()
    expect(ticks).to_have_count(1)
    kept_line = page.locator("#poems .poem").nth(1).locator(".line").nth(1).text_content()

    page.get_by_label("Opening").fill("moon")
    press_button(page, "Write")
    expect(page.get_by_role("alert")).to_contain_text("not Chinese")
    expect(page.get_by_label("Keep line 2 of poem 2")).to_be_checked()

    page.get_by_label("Opening").fill("")
    rewritten = click_and_wait("Rewrite the unticked lines")
    assert rewritten[1] == kept_line
    expect(page.get_by_label("Keep line 2 of poem 1")).to_be_checked()
    expect(ticks).to_have_count(1)
    seed, keep = re.search(r"Seed (\d+) .* to keep: (\w+=\w+)", page.locator("#poems").text_content()).groups()

    click_and_wait("Write")
    expect(ticks).to_have_count(0)
    page.get_by_text("Sampling", exact=True).filter(visible=True).click()
    page.get_by_label("Seed").filter(visible=True).fill(seed)
    page.get_by_label("Lines to keep").fill(keep)
    assert click_and_wait("Write") == rewritten

    page.get_by_text("Check a poem of your own").click()
    page.get_by_label("Your poem").fill("静夜思\n床前明月光，疑是地上霜。举头望明月，低头思故乡。")
    press_button(page, "Check")
    expect(page.locator("#verdict")).to_contain_text("Line 2, character 4")
    assert not find_violations(page)
