from itertools import count

import pytest

from feelwire.errors import InvalidInputError
from feelwire.watchlist import Alerting, parse_watchlist
from feelwire_workers.watch import Watch

WATCHLIST = """
[[target]]
name = "Acme Air"
id = "acme"
Aliases = "Acme"
ignore-authors = ["@AcmeHelp", 42]
sensitivity = "High"
webhook = "https://hooks.example/secret"

[[target]]
name = "Globex"
muted = true
"""


def test_entries_names_and_alert_settings():
    watchlist = parse_watchlist(WATCHLIST, ["acme air", "GLOBEX", "Initech"])
    assert list(watchlist.entries) == ["acme", "globex", "initech"]
    assert watchlist.alerting("acme") == Alerting("high", False, "https://hooks.example/secret")
    assert watchlist.alerting("globex") == Alerting(muted=True)
    assert watchlist.alerting("gone") == Alerting()
    assert not parse_watchlist("").entries


@pytest.mark.parametrize(
    ("author", "left"),
    [(("1", "acmehelp"), ["globex"]), (("42", None), ["globex"]), ((None,), ["acme", "globex"])],
)
def test_an_author_is_ignored_for_its_target_alone(author, left):
    watchlist = parse_watchlist(WATCHLIST)
    matches = watchlist.without_ignored(watchlist.matcher.find("Acme, Globex"), *author)
    assert [match.target_id for match in matches] == left


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[target]", "line 1"),
        ("version = 2", "version"),
        ('name = "Acme"', r"\[\[target\]\]"),
        ('[target]\nname = "Acme"', r"\[\[target\]\]"),
        ("[[target]]\nmuted = true", "target 1.*name"),
        ('[[target]]\nname = "A"\nalias = ["B"]', "unknown key 'alias'"),
        ('[[target]]\nname = "A"\naliases = "B, C"', r'aliases.*write \["one", "two"\]'),
        ("[[target]]\nname = \u201cAcme\u201d", "line 2.*straight quotes"),
        ("Acme\nGlobex", r"\[\[target\]\]"),
        ('[[target]]\nname = "A"\nsensitivity = "max"', "sensitivity.*low, normal or high"),
        ('[[target]]\nname = "A"\nwebhook = "ftp://secret"', "address$"),
        ('[[target]]\nname = "A"\n[[target]]\nname = "a"', "same id"),
    ],
)
def test_faults_are_named(text, cause):
    with pytest.raises(InvalidInputError, match=cause):
        parse_watchlist(text)


@pytest.mark.parametrize(
    ("line", "post"),
    [
        ('handles = ["https://x.com/AcmeHelp?s=21"]', "hi @acmehelp"),
        ('handles = "https://bsky.app/profile/acme.example/"', "hi @acme.example"),
        ('handles = ["@one @two"]', "hi @one"),
        ('hashtags = "#one  #two"', "so #two"),
    ],
)
def test_pasted_handles_and_tags_match(line, post):
    assert parse_watchlist(f'[[target]]\nname = "Plum"\n{line}').matcher.find(post)


def settled(watch):
    watch.current()
    return list(watch.current().entries)


def test_an_edit_is_loaded_once_it_rests_and_a_broken_one_never(tmp_path):
    path = tmp_path / "watchlist.toml"
    path.write_text('targets = ["Acme"]', encoding="utf-8-sig")
    watch = Watch(["Hooli"], path, clock=count().__next__)
    first = watch.current()
    assert watch.current() is first
    path.write_text("")
    assert watch.current() is first
    path.write_text('targets = ["Globex"]')
    assert settled(watch) == ["globex", "hooli"]
    for spoil in (lambda: path.write_bytes(b"\xff"), lambda: path.write_text("["), path.unlink):
        spoil()
        assert settled(watch) == ["globex", "hooli"]
    path.write_text('targets = ["Initech"]')
    assert settled(watch) == ["initech", "hooli"]


def test_a_config_map_swap_is_noticed(tmp_path):
    for name in ("aa", "bb"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "list").write_text(f'targets = ["{name}"]')
    (tmp_path / "..data").symlink_to("aa")
    (tmp_path / "list").symlink_to("..data/list")
    watch = Watch((), tmp_path / "list", clock=count().__next__)
    (tmp_path / "..new").symlink_to("bb")
    (tmp_path / "..new").replace(tmp_path / "..data")
    assert settled(watch) == ["bb"]


def test_a_missing_file_fails_at_start(tmp_path):
    with pytest.raises(InvalidInputError, match="No such file"):
        Watch((), tmp_path / "absent.toml")
