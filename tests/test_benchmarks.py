"""The benchmark command reports a miss as a miss."""

import pytest

from benchmarks import parts, start_speed
from benchmarks.timing import Figure


@pytest.mark.parametrize(
    ("figure", "verdict"),
    [
        (Figure("rate", 74.9, at_least=75), "missed"),
        (Figure("rate", 75, at_least=75), "met"),
        (Figure("memory", 301, at_most=300), "missed"),
        (Figure("memory", 300, at_most=300), "met"),
        (Figure("without a target", 1), ""),
    ],
)
def test_a_figure_stands_beside_its_verdict(figure, verdict, monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(start_speed, "figures", lambda data: [figure])
    assert parts.measure("start", tmp_path) == (verdict != "missed")
    assert capsys.readouterr().out.split("|")[4].strip() == verdict


@pytest.mark.parametrize("part", sorted({*parts.PARTS} - {"accurate"}))
def test_a_part_without_its_data_names_what_is_missing(part, tmp_path, capsys):
    assert not parts.measure(part, tmp_path)
    assert str(tmp_path) in capsys.readouterr().out
