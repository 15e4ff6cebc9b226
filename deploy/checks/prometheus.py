"""A real Prometheus, set up as the Operator would from the chart's objects."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from deploy.checks import queries
from deploy.checks.chart import NAMESPACE, Object
from deploy.checks.pods import Pod, fetch
from deploy.checks.tools import CheckError
from deploy.local.services import Server, free_port, require


class Prometheus(Server):
    def __init__(self, folder: Path, objects: Mapping[str, Object], pods: Iterable[Pod]) -> None:
        (endpoint,) = objects["PodMonitor/feelwire"]["spec"]["podMetricsEndpoints"]
        self._job = endpoint["relabelings"][0]["replacement"]
        targets = [
            {"targets": [pod.endpoint], "labels": {"namespace": NAMESPACE, "instance": pod.name}}
            for pod in pods
            if pod.port["name"] == endpoint["port"]
        ]
        config = {
            "global": {"scrape_interval": "2s", "evaluation_interval": "2s"},
            "rule_files": ["rules.json"],
            "scrape_configs": [{"job_name": self._job, "static_configs": targets}],
        }
        folder.mkdir()
        (folder / "prometheus.yml").write_text(json.dumps(config))
        (folder / "rules.json").write_text(json.dumps(objects["PrometheusRule/feelwire"]["spec"]))
        port = free_port()
        options = ["--config.file=prometheus.yml", "--storage.tsdb.path=data"]
        command = [require("prometheus"), *options, f"--web.listen-address=127.0.0.1:{port}"]
        super().__init__(folder, port, command)

    def values(self, expression: str) -> list[float]:
        found = self._ask("query", query=expression)["result"]
        return [float(series["value"][1]) for series in found if series["value"][1] != "NaN"]

    def total(self, expression: str) -> float:
        return sum(self.values(expression))

    def rules(self) -> list[Object]:
        return [rule for group in self._ask("rules")["groups"] for rule in group["rules"]]

    def require_active(self, wanted: set[str]) -> bool:
        """Active is pending or firing."""
        active = {rule["name"] for rule in self.rules() if rule["state"] != "inactive"}
        if active != wanted:
            raise CheckError(f"the active alerts are {sorted(active)}")
        return True

    def answered_queries(self) -> int:
        """How many there are; it fails unless all have data.

        A rule that is not firing gives nothing, so each of its selectors is asked in its place.
        """
        asked = set(queries.panel_queries(self._job))
        for rule in self.rules():
            if rule["health"] != "ok":
                raise CheckError(f"{rule['name']} is {rule['health']}: {rule.get('lastError')}")
            asked |= {(rule["name"], each[0]) for each in queries.SELECTOR.finditer(rule["query"])}
        if empty := [f"{name}: {query}" for name, query in asked if not self.values(query)]:
            raise CheckError("no data for\n" + "\n".join(empty))
        return len(asked)

    def _ask(self, path: str, **query: str) -> Any:
        url = f"http://127.0.0.1:{self.port}/api/v1/{path}?{urlencode(query)}"
        return json.loads(fetch(url))["data"]
