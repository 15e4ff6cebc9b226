"""The manual's links, names, code and data, and that no command in it goes without a test."""

import doctest
import re
import tomllib
from importlib import import_module
from pathlib import Path

import msgspec
import pytest

from deploy.generate import declared_metrics
from docs.generate import generated, settings_rows
from feelwire import Analyzer, Post
from feelwire.records import Opinion, PostEvent
from feelwire.targets import Matcher, Target
from feelwire.watchlist import parse_watchlist
from feelwire_workers.settings import Settings, load_settings
from tests.docs import manual
from tests.docs.manual import BLOCK, MANUAL, PAGES, ROOT, blocks


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_code_names_pages_that_exist():
    files = [
        path
        for folder in ("shared", "workers", "deploy", "benchmarks")
        for pattern in ("*.py", "*.yaml", "*.txt")
        for path in (ROOT / folder).rglob(pattern)
    ]
    named = {page for path in files for page in re.findall(r"docs/[\w-]+\.md", path.read_text())}
    assert named
    assert {ROOT / page for page in named} <= {*PAGES}


def test_the_manual_names_settings_and_metrics_that_exist():
    settings = {row.split("`")[1] for row in settings_rows(Settings)}
    sections = "|".join({name.split(".")[0] for name in settings if "." in name})
    named = set(re.findall(rf"`((?:{sections})\.\w+)[` ]", MANUAL))
    assert named - {"learning.checkpoint"} == {name for name in settings if "." in name}
    variables = {"FEELWIRE_" + name.upper().replace(".", "_") for name in (*settings, "config")}
    assert set(re.findall(r"FEELWIRE_\w+", MANUAL)) <= variables
    assert set(re.findall(r"`(feelwire_\w+)", MANUAL)) == {*declared_metrics()}


def test_every_block_is_of_a_kind_that_is_tested():
    tested = {"console", "csv", "json", "python", "sh", "toml", "yaml"}
    assert {language for language, _ in BLOCK.findall(MANUAL)} <= tested | {"text"}
    assert MANUAL.count("```") == 2 * len(BLOCK.findall(MANUAL)), (
        "a block is indented, or left open"
    )
    assert len(blocks("text")) == 2, "only the diagram and the data folder's layout are not run"


def test_every_command_has_a_test():
    for path in Path(__file__).parent.glob("test_*.py"):
        import_module(f"tests.docs.{path.stem}")
    assert not manual.untested, "`take` these in a test that runs them"


def test_commands_are_found_wherever_they_stand():
    page = (
        "Run `curl -s\nHOST`, or `A=1 make`, with `--flag X` and `a.b = 1`.\n"
        "```sh\nmake && ./run  # a remark\n```\n```console\n$ date\ntoday\n```\n"
    )
    silent = dict.fromkeys(("curl -s HOST", "A=1 make", "make", "./run"), "")
    assert manual.commands_in(page) == silent | {"date": "today\n"}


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
    if isinstance(record, Opinion):
        post = Post(
            source=record.source, id=record.post_id, text=record.text, created_at=record.created_at
        )
        (opinion,) = Analyzer().analyze(post, [record.target])
        assert msgspec.json.decode(msgspec.json.encode(opinion)) == {
            **msgspec.json.decode(code),
            "confidence": pytest.approx(record.confidence, abs=0.02),
            "score": pytest.approx(record.score, abs=0.02),
        }


def test_the_table_of_what_matches():
    table = MANUAL.partition("| Target | Matches |")[2].partition("\n\n")[0]
    rows = table.splitlines()[2:]
    assert rows
    for row in rows:
        (name,), found, missed = (re.findall(r"`(.*?)`", cell) for cell in row.split(" | "))
        matcher = Matcher([Target(name)])
        assert [text for text in (*found, *missed) if matcher.find(text)] == found
