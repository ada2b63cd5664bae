"""`shr app` as a process, and its page in Chromium."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from typing import NamedTuple

import httpx
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from shr_tf.cli.app import app
from shr_tf.errors import ShrError
from shr_tf.web.page import MAX_UPLOAD_MB
from shr_tf.web.server import refuse_outside_requests
from tests.images.samples import png_claiming, save, scene

# The command, with a model whose result is known. It lingers over an image of one row.
SHR_APP = """
import sys, time
from shr_tf.cli.app import app
from shr_tf.cli.running import make_app, run
from shr_tf.inference import cleaner
from tests.inference.fake_cleaner import HALVING
def network(batch):
    if batch.shape[1] == 1:
        print("working", file=sys.stderr, flush=True)
        time.sleep(2)
    return HALVING.network(batch)
cleaner._bundled_cleaner = lambda: cleaner.Cleaner(network, 1, 512)
run(make_app("", {"app": app}))
"""
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE = 30_000


class Running(NamedTuple):
    process: subprocess.Popen
    url: str


@pytest.fixture
def running(tmp_path, pytestconfig):
    """The app, with `tmp_path / "temporary"` for its temporary files."""
    (tmp_path / "temporary").mkdir()
    with subprocess.Popen(
        [sys.executable, "-c", SHR_APP, "app", "--port", "0"],
        cwd=pytestconfig.rootpath,
        env={**os.environ, "TMPDIR": str(tmp_path / "temporary")},
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            [url] = re.findall(r"http://127\.0\.0\.1:\d+", process.stderr.readline())
            yield Running(process, url)
        finally:
            process.kill()


@contextmanager
def browser_page(url):
    """The page, and a list of its requests to anywhere else, which are stopped."""
    outside = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS
        )
        page = browser.new_page()
        page.set_default_timeout(PATIENCE)
        page.route(
            re.compile(f"^(?!{re.escape(url)}/)"),
            lambda route: (outside.append(route.request.url), route.abort()),
        )
        page.on("console", lambda log: "Security Policy" in log.text and outside.append(log.text))
        page.goto(url)
        yield page, outside


def files_left(tmp_path):
    return [path for path in (tmp_path / "temporary").rglob("*") if path.is_file()]


def drop(page, *paths):
    with page.expect_file_chooser() as chooser:
        page.get_by_text("Click to Upload").click()  # Fails if anything covers it.
    chooser.value.set_files(paths)


def expect_message(page, pattern):
    expect(page.locator("#message textarea")).to_have_value(re.compile(pattern), timeout=PATIENCE)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_the_page_survives_bad_uploads_and_cleans_a_photo(running, tmp_path):
    (tmp_path / "notes.jpg").write_text("not a picture")
    (tmp_path / "vast.png").write_bytes(png_claiming(20_000, 20_000))
    with (tmp_path / "heavy.png").open("wb") as heavy:
        heavy.truncate(MAX_UPLOAD_MB * 2**20 + 1)
    photo = save(tmp_path / "card.png", scene(480, 500))

    with browser_page(running.url) as (page, outside):
        drop(page, tmp_path / "notes.jpg")
        expect_message(page, r"^notes\.jpg: not an image")
        drop(page, tmp_path / "vast.png")
        expect_message(page, "above the limit of 200 megapixels")
        drop(page, tmp_path / "heavy.png")
        expect(page.get_by_text("exceed the maximum allowed size")).to_be_visible(timeout=PATIENCE)

        drop(page, photo)
        expect_message(page, "Glare covered")
        for pictures, count in [("#slider img", 2), ("#marked img", 1)]:
            expect(page.locator(pictures)).to_have_count(count, timeout=PATIENCE)
            expect(page.locator(pictures).last).to_have_js_property("naturalWidth", 500)
        with page.expect_download() as download:
            page.get_by_text("Download at full size").click()
        assert download.value.suggested_filename == "card-clean.png"
        expected = np.where(scene(480, 500) == 255, 128, scene(480, 500))
        np.testing.assert_array_equal(Image.open(download.value.path()), expected)
        assert outside == []

        running.process.send_signal(signal.SIGINT)  # With the page still open.
        assert running.process.wait(60) == 0
    assert running.process.stderr.read() == ""
    assert files_left(tmp_path) == []


def test_it_answers_to_its_own_name_alone_and_a_kill_at_work_leaves_no_file(running, tmp_path):
    photo = save(tmp_path / "row.png", scene(1, 9)).read_bytes()
    with httpx.Client(base_url=running.url, trust_env=False, timeout=60) as client:
        [stored] = client.post("/gradio_api/upload", files={"files": ("row.png", photo)}).json()
        assert stored.startswith(str(tmp_path / "temporary"))
        assert client.get("/config").json()["analytics_enabled"] is False
        assert client.get("/config", headers={"Host": "other.invalid"}).status_code == 400
        upload = {"path": stored, "meta": {"_type": "gradio.FileData"}}
        client.post("/gradio_api/call/clean", json={"data": [[upload]]}).raise_for_status()
    assert running.process.stderr.readline() == "working\n"
    running.process.terminate()
    assert running.process.wait(60) == 0
    assert files_left(tmp_path) == []


def test_the_hook_lets_only_loopback_through():
    refuse_outside_requests("socket.connect", (None, ("127.0.0.1", 80)))
    refuse_outside_requests("open", ("other.invalid",))
    with pytest.raises(PermissionError):
        refuse_outside_requests("socket.connect", (None, ("other.invalid", 80)))
    with pytest.raises(PermissionError):
        refuse_outside_requests("socket.getaddrinfo", ("other.invalid", 80))


def test_what_keeps_it_from_starting_is_named(monkeypatch):
    with pytest.raises(ShrError, match=r"no such model file: gone\.keras"):
        app(model="gone.keras")
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(ShrError, match="--port"):
        app(port=taken.getsockname()[1])
    monkeypatch.delitem(sys.modules, "shr_tf.web.server")
    monkeypatch.setitem(sys.modules, "gradio", None)
    with pytest.raises(ShrError, match=r"pip install 'shr-tf\[app\]'"):
        app()
