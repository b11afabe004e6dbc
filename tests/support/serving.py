"""A server of the tests' own on loopback, its clients, and a headless browser."""

import io
import json
import os
import shutil
import subprocess
import urllib.error
import urllib.request
from contextlib import contextmanager

import docx
import pytest
from playwright.sync_api import expect, sync_playwright

from running import COLD

FORM = {"Content-Type": "application/x-www-form-urlencoded"}
MULTIPART = {"Content-Type": "multipart/form-data; boundary=b"}
_OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def served(*flags, port=0):
    """The address of mnzh serve, which must print no traceback."""
    command = ["mnzh", "serve", "--port", str(port), *map(str, flags)]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=COLD, encoding="utf-8", **streams) as process:
        try:
            yield (process.stdout.readline() or pytest.fail(process.stderr.read())).split()[-1]
        finally:
            process.terminate()
        assert "Traceback" not in process.stderr.read()


def post(address, content, path="/translate", **headers):
    body = content if isinstance(content, bytes) else json.dumps(content).encode()
    request = urllib.request.Request(address + path, body, {"Content-Type": "application/json", **headers})
    try:
        with urllib.request.urlopen(request, timeout=120) as response:
            return response.status, json.load(response)
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def get(url, **headers):
    try:
        with urllib.request.urlopen(urllib.request.Request(url, headers=headers), timeout=60) as response:
            return response.status, response.read()
    except urllib.error.HTTPError as error:
        return error.code, error.read()


def multipart(name, content, **fields):
    """The body of a form with a file, whose boundary is b."""
    parts = [f'name="{field}"\r\n\r\n{value}'.encode() for field, value in fields.items()]
    parts.append(
        f'name="file"; filename="{name}"\r\n\r\n'.encode() + (content.encode() if isinstance(content, str) else content)
    )
    return b"".join(b"--b\r\nContent-Disposition: form-data; %s\r\n" % part for part in parts) + b"--b--\r\n"


def upload(address, name, content, path="/translate_file", **fields):
    return post(address, multipart(name, content, **fields), path, **MULTIPART)


def docx_of(*paragraphs):
    document, file = docx.Document(), io.BytesIO()
    for text in paragraphs:
        document.add_paragraph(text)
    document.save(file)
    return file.getvalue()


@contextmanager
def browser_page(**settings):
    """A page of headless Chromium, on which no script may fail or open a dialog."""
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if path is None:
        pytest.skip("needs Chromium")
    expect.set_options(timeout=30_000)  # for a busy machine
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # as whom Chromium's sandbox cannot start
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_OFFLINE, chromium_sandbox=not is_root)
        page, faults = browser.new_page(**settings), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        yield page
        browser.close()
    assert not faults
