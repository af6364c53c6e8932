"""What the browser tests do on a page."""

INJECTION = "<img src=x onerror=document.title='hit'>"


def press_button(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def choose_option(page, label, option):
    """Choose in a Gradio dropdown."""
    page.get_by_label(label, exact=True).click()
    page.get_by_role("option", name=option).click()


def get_text_box(page):
    return page.get_by_label("Text", exact=True)


def get_translation_box(page):
    return page.get_by_label("Translation", exact=True)


def upload_file(page, button_name, name, content):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button_name).click()
    chooser.value.set_files({"name": name, "mimeType": "application/octet-stream", "buffer": content})
