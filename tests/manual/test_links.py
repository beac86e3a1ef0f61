import re
from urllib.parse import unquote, urlsplit

import pytest

from support.manual import PAGES, ROOT, named, tokens

SOURCE = (
    "sidecar",
    "pipelines",
    "models",
    "configs",
    "scripts",
    "evals",
    ".ci",
    "clients/python",
    "clients/typescript/src",
)
TEXT = {".py", ".toml", ".yaml", ".sh", ".js", ".ts", ".html", ".md"}


def links(page):
    targets = (token.attrs.get("href") or token.attrs.get("src") for token in tokens(page))
    return [target for target in targets if target and not urlsplit(target).scheme]


def anchors(page):
    """As GitHub makes them."""
    found = tokens(page)
    titles = (found[at + 1].content for at, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def resolves(link, start):
    path, _, anchor = unquote(link).partition("#")
    target = (start.parent / path).resolve() if path else start
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=named)
def test_every_relative_link_and_anchor_resolves(page):
    assert [link for link in links(page) if not resolves(link, page)] == []


def test_every_page_of_the_manual_that_the_source_names_exists():
    files = [
        path for folder in (*SOURCE, "docs/examples") for path in (ROOT / folder).rglob("*") if path.suffix in TEXT
    ]
    mention = re.compile(r"(?<![\w/.])docs/[\w/-]+\.\w+(?:#[\w-]+)?")
    mentions = [(named(path), link) for path in files for link in mention.findall(path.read_text("utf-8"))]
    assert mentions
    assert [(name, link) for name, link in mentions if not resolves(link, ROOT / "README.md")] == []


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    listed = {(index.parent / link.partition("#")[0]).resolve() for link in links(index)}
    assert {page for page in PAGES if index.parent in page.parents} - listed == {index}


@pytest.mark.parametrize("name", ["Extractor.read", "compose", "erase_caller"])
def test_the_map_leads_straight_to_the_code(name):
    page = ROOT / "docs/contributing/code-map.md"
    link = re.search(rf"\((\S+)\), at `{name}`", page.read_text("utf-8"))[1]
    assert f"def {name.rpartition('.')[2]}(" in (page.parent / link).read_text("utf-8")
