"""The generated pages are current, and the written ones name only what exists."""

import ast
import re

import pytest

from scripts.write_reference import REFERENCE, command_tree, pages, setting_notes
from support.manual import PAGES, PREVIOUS_RELEASE, fences, named, tokens

WITH_PREVIOUS_RELEASE = [*PAGES, PREVIOUS_RELEASE]


def code_in(page):
    return [token.content for token in tokens(page) if token.type in ("fence", "code_inline")]


def test_the_reference_is_not_stale():
    stale = [name for name, text in pages().items() if (REFERENCE / name).read_text("utf-8") != text]
    assert stale == [], "run: python scripts/write_reference.py"


def test_every_command_and_flag_that_is_shown_exists():
    tree = command_tree()
    typed = re.compile(r"(?m)^(?:\w+=\S+ )*earmark ([a-z][^#>&\n]*)")
    lines = {line for page in WITH_PREVIOUS_RELEASE for code in code_in(page) for line in typed.findall(code)}
    assert len(lines) > 50
    for line in lines:
        words = ["earmark", *line.split()]
        command = tree[" ".join(words[:2])]
        if hasattr(command, "commands") and words[2:]:
            command = tree[" ".join(words[:3])]
        known = {flag for option in command.params for flag in (*option.opts, *option.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= known, line


def test_every_setting_that_is_shown_exists():
    known = set(setting_notes())
    sections = "|".join({name.partition(".")[0] for name in known if "." in name} - {"relations", "tenants"})
    shown = set()
    for code in (code for page in WITH_PREVIOUS_RELEASE for code in code_in(page)):
        shown |= set(re.findall(rf"^(?:{sections})\.(?!py\b)\w+(?=$| =)", code))
        shown |= {f"{section}.{name}".lower() for section, name in re.findall(r"EARMARK_([A-Z]+)__(\w+)", code)}
    assert len(shown) > 20
    assert shown - known == set()


@pytest.mark.parametrize(
    "page", [page for page in WITH_PREVIOUS_RELEASE if "```python" in page.read_text("utf-8")], ids=named
)
def test_every_python_example_parses_and_its_imports_of_earmark_work(page):
    for fence in (fence for fence in fences(page) if fence.info.startswith("python")):
        for node in ast.walk(ast.parse(fence.content)):
            if isinstance(node, ast.Import | ast.ImportFrom) and ast.unparse(node).split()[1].startswith("earmark"):
                exec(ast.unparse(node), {})
