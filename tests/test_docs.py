"""The manual: its links lead somewhere, its generated parts are current, and its examples run."""

import doctest
import re
import tomllib
from pathlib import Path

import msgspec
import pytest

from docs.generate import generated
from feelwire.records import Opinion, PostEvent
from feelwire.watchlist import parse_watchlist
from feelwire_workers.settings import load_settings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(*languages):
    return [
        pytest.param(code, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, (language, code) in enumerate(
            re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S)
        )
        if language in languages
    ]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_generated_files_are_current():
    stale = [path.name for path, content in generated().items() if path.read_text() != content]
    assert not stale, "run `python -m docs.generate`"


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples(code):
    example = doctest.DocTestParser().get_doctest(code, {}, "example", None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted
    assert not failed


@pytest.mark.parametrize("code", blocks("toml"))
def test_toml_examples(code, tmp_path):
    if "target" in tomllib.loads(code):
        assert parse_watchlist(code).entries
    else:
        (tmp_path / "settings.toml").write_text(code)
        assert (
            load_settings(tmp_path / "settings.toml").model_dump() != load_settings().model_dump()
        )


@pytest.mark.parametrize("code", blocks("json"))
def test_json_examples(code):
    record = msgspec.json.decode(code, type=PostEvent if '"kind"' in code else Opinion)
    for phrase in (record.cue, record.cause) if isinstance(record, Opinion) else ():
        assert record.text[phrase.start : phrase.end] == phrase.text
