"""A server of the tests' own on loopback, and a headless browser."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from running import COLD

_OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def served(*flags):
    """The address of mnzh serve, which must print no traceback."""
    command = ["mnzh", "serve", "--port", "0", *map(str, flags)]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=COLD, encoding="utf-8", **streams) as process:
        try:
            yield (process.stdout.readline() or pytest.fail(process.stderr.read())).split()[-1]
        finally:
            process.terminate()
        assert "Traceback" not in process.stderr.read()


@contextmanager
def browser_page(**settings):
    """A page of headless Chromium, on which no script may fail or open a dialog."""
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if path is None:
        pytest.skip("needs Chromium")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # as whom Chromium's sandbox cannot start
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_OFFLINE, chromium_sandbox=not is_root)
        page, faults = browser.new_page(**settings), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        yield page
        browser.close()
    assert not faults
