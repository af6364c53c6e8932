import os
import shutil
import subprocess
import sys
import tarfile
from contextlib import ExitStack

import pytest
from gradio_client import Client
from playwright.sync_api import expect, sync_playwright

from benchmarks.server import serving
from tests.hub_mock import HubMock
from tests.toys import ROOT

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
TIMEOUT_MS = 120_000
PHONE = {"width": 390, "height": 800}
expect.set_options(timeout=TIMEOUT_MS)


@pytest.fixture(scope="module")
def demo():
    """The public demo, in this process."""
    from seq2seq_hf.ui import launch

    demo = launch(training=False, prevent_thread_lock=True, quiet=True)
    yield demo
    demo.close()


@pytest.fixture(scope="module")
def client(demo):
    return Client(demo.local_url, verbose=False)


@pytest.fixture(scope="session")
def hub():
    with HubMock() as hub:
        yield hub


@pytest.fixture(scope="session")
def server_directory(tmp_path_factory):
    """The working directory of `server_url`. It also holds that process's temporary files and caches."""
    directory = tmp_path_factory.mktemp("demo")
    (directory / "tmp").mkdir()
    return directory


@pytest.fixture(scope="session")
def server_url(server_directory, hub):
    """`python app.py`, with training on."""
    variables = {"TMPDIR": str(server_directory / "tmp"), "HF_HOME": str(server_directory / "cache")}
    environment = os.environ | hub.environment | variables
    with serving([sys.executable, ROOT / "app.py"], cwd=server_directory, env=environment) as (url, _):
        yield url


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("browser tests need Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def open_page(browser, server_url):
    """Return a function that opens the demo. No page may overflow, run injected markup or contact another site."""
    pages, external_urls, errors = [], [], []

    def open_page(url=server_url, **context_options):
        options = {"viewport": PHONE, "permissions": ["clipboard-read", "clipboard-write"]} | context_options
        page = stack.enter_context(browser.new_context(**options)).new_page()
        page.set_default_timeout(TIMEOUT_MS)
        page.route(lambda other: not other.startswith(url), block_request)
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(url)
        pages.append(page)
        return page

    def block_request(route):
        external_urls.append(route.request.url)
        route.abort()

    with ExitStack() as stack:
        yield open_page
        for page in pages:
            assert page.is_closed() or page.title() == "seq2seq-hf"
            assert page.is_closed() or page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert not external_urls
    assert not errors


@pytest.fixture
def page(open_page):
    """The demo at a phone's width."""
    return open_page()


@pytest.fixture(scope="session")
def find_violations(tmp_path_factory):
    """Return a function that lists a page's serious and critical accessibility findings, by axe-core."""
    if not (npm := shutil.which("npm")):
        pytest.skip("axe-core comes from npm")
    directory = tmp_path_factory.mktemp("axe")
    subprocess.run([npm, "pack", "--silent", "axe-core@4.14.2"], cwd=directory, check=True, capture_output=True)
    with tarfile.open(next(directory.glob("*.tgz"))) as archive:
        script = archive.extractfile("package/axe.min.js").read().decode()

    def find_violations(page):
        expect(page.locator(".pending")).to_have_count(0)  # Gradio dims an output while it is computed
        page.wait_for_function("document.getAnimations().every(animation => animation.playState !== 'running')")
        if not page.evaluate("'axe' in window"):
            page.add_script_tag(content=script)
        violations = page.evaluate("axe.run({ resultTypes: ['violations'] }).then(results => results.violations)")
        return [
            (violation["id"], node["html"], node["failureSummary"])
            for violation in violations
            for node in violation["nodes"]
            if node["impact"] in ("serious", "critical")
        ]

    return find_violations
