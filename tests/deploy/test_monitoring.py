"""The alert rules, the dashboard, and the files that follow from the code."""

import json
import re
from pathlib import Path

import pytest
import yaml

from deploy import generate
from deploy.checks import queries
from deploy.checks.tools import run
from deploy.local.services import require

RULE_TESTS = Path(__file__).with_name("alerts.test.yaml")
FROM_PROMETHEUS = ("up", "process_cpu_seconds_total", "process_resident_memory_bytes")
ALERTS = {rule["alert"] for rule in queries.rules()}
QUERIES = [
    *((rule["alert"], rule["expr"]) for rule in queries.rules()),
    *queries.panel_queries("feelwire"),
]


def test_the_rules_fire_when_they_should():
    assert "SUCCESS" in run(require("promtool"), "test", "rules", RULE_TESTS)


def test_each_rule_is_tested_firing_and_has_a_runbook_entry():
    tests = yaml.safe_load(RULE_TESTS.read_text())["tests"]
    cases = [case for test in tests for case in test["alert_rule_test"]]
    assert {case["alertname"] for case in cases if case.get("exp_alerts")} == ALERTS
    assert set(re.findall(r"\| (Feelwire\w+)", generate.OPERATIONS.read_text())) == ALERTS


def test_the_dashboards_queries_are_promql(tmp_path):
    panels = [expr for _, expr in queries.panel_queries("feelwire")]
    rules = [{"record": f"panel:{number}", "expr": expr} for number, expr in enumerate(panels)]
    (tmp_path / "panels.json").write_text(json.dumps({"groups": [{"name": "a", "rules": rules}]}))
    checked = run(require("promtool"), "check", "rules", tmp_path / "panels.json")
    assert f"{len(panels)} rules found" in checked


def test_queries_name_declared_metrics_and_labels_in_one_job():
    labels = dict.fromkeys(FROM_PROMETHEUS, ())
    for name, metric in generate.declared_metrics().items():
        labels[name] = metric._labelnames
        if metric._type == "histogram":
            labels[f"{name}_bucket"] = (*metric._labelnames, "le")
    for title, expr in QUERIES:
        selectors = queries.SELECTOR.findall(expr)
        assert not re.search(r"feelwire_\w+\b(?!\{)", expr), title
        known = {"namespace", "job"}.union(*(labels[name] for name, _ in selectors))
        assert set(re.findall(r"\w+", " ".join(re.findall(r"by \((.*?)\)", expr)))) <= known, title
        for name, matchers in selectors:
            assert matchers.startswith('job="feelwire"'), title
            assert set(re.findall(r'(\w+)[=!~]+"', matchers)) <= {"job", *labels[name]}, title


@pytest.mark.parametrize("path", generate.generated(), ids=lambda path: path.name)
def test_generated_files_are_current(path):
    assert path.read_text() == generate.generated()[path], "run `python -m deploy.generate`"
