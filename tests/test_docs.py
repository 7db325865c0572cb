"""The manual names what the product has, and its links and Python example work."""

import re
import subprocess
import sys
from dataclasses import fields

import pytest

from doxa import KnowledgeBase
from doxa.api.cli import main
from doxa.settings import Settings, variable
from tests.outside_data import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def test_each_setting_is_listed_with_its_default():
    listed = dict(re.findall(r"^\| `(DOXA_\w+)` \| `?(.*?)`? \|", page("settings"), re.MULTILINE))
    assert listed == {
        variable(s.name): s.default if isinstance(s.default, str) else f"{s.default:.15g}"
        for s in fields(Settings)
    }


def test_each_command_is_listed():
    assert set(re.findall(r"`doxa ([a-z]+)`", page("commands"))) == set(main.commands)


def test_each_public_method_is_listed():
    public = {name for name in dir(KnowledgeBase) if not name.startswith("_")}
    assert public - set(re.findall(r"`(\w+)[(`]", page("python"))) == set()


def test_the_readme_leads_to_each_page():
    assert [p.name for p in PAGES[1:] if f"(docs/{p.name})" not in PAGES[0].read_text()] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text()):
        target = path.parent / file if file else path
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_python_example_runs(tmp_path):
    code, *_ = re.findall(r"```python\n(.*?)```", page("python"), re.DOTALL)
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert "50" in printed
