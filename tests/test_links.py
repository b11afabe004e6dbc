"""Every relative link in the project's Markdown files leads to a file, and to a heading if it names one."""

from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.anchors import anchors_plugin

from running import REPOSITORY

FOLDERS = ("benchmarks", "docs", "fairseq_xlm_mnzh", "packaged_models", "recipes")
PAGES = sorted([*REPOSITORY.glob("*.md"), *(page for name in FOLDERS for page in (REPOSITORY / name).rglob("*.md"))])
PARSER = MarkdownIt().enable("table").use(anchors_plugin, max_level=6)  # The plugin names anchors as GitHub does.


def tokens(page: Path) -> list[Token]:
    return PARSER.parse(page.read_text(encoding="utf-8"))


def anchors(page: Path) -> set[str]:
    return {token.attrs["id"] for token in tokens(page) if token.type == "heading_open"}


def broken_links(page: Path) -> list[str]:
    inlines = (child for token in tokens(page) for child in token.children or ())
    broken = []
    for link in (token.attrs["href"] for token in inlines if token.type == "link_open"):
        parts = urlsplit(link)
        if parts.scheme:
            continue
        target = page.parent / unquote(parts.path) if parts.path else page
        if not target.exists() or (parts.fragment and unquote(parts.fragment) not in anchors(target)):
            broken.append(link)
    return broken


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(REPOSITORY).as_posix())
def test_every_relative_link_resolves(page):
    assert broken_links(page) == []


def test_a_missing_file_and_a_missing_heading_are_found(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# `One` title\n\n[1](#one-title) [2](a.md#other) [3](b.md) [4](https://example.org/c.md)\n")
    assert broken_links(page) == ["a.md#other", "b.md"]
