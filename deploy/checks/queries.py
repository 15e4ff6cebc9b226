"""The PromQL in the dashboard and the alert rules."""

import json
import re
from collections.abc import Iterator

import yaml

from deploy.checks.chart import CHART, Object

ALERTS = CHART / "monitoring/alerts.yaml"
DASHBOARD = CHART / "monitoring/dashboard.json"
SELECTOR = re.compile(r"(\w+)\{(.*?)\}")


def rules() -> list[Object]:
    return [
        rule for group in yaml.safe_load(ALERTS.read_text())["groups"] for rule in group["rules"]
    ]


def panel_queries(job: str) -> Iterator[tuple[str, str]]:
    """Each panel's title and queries, with the variables as Grafana would fill them in."""
    variables = {"job": job, "target": ".*", "__rate_interval": "10m", "__range": "1h"}
    for panel in json.loads(DASHBOARD.read_text())["panels"]:
        for target in panel.get("targets", ()):
            yield panel["title"], re.sub(r"\$(\w+)", lambda m: variables[m[1]], target["expr"])
