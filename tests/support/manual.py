"""The manual's pages, as parsed Markdown."""

from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
PREVIOUS_RELEASE = ROOT / "tests/manual/previous_release.md"


def named(page):
    return str(page.relative_to(ROOT))


@cache
def tokens(page):
    """Those of blocks, each followed by those within it."""
    blocks = MarkdownIt().enable("table").parse(page.read_text("utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def fences(page):
    return [token for token in tokens(page) if token.type == "fence"]
