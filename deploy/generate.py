"""Writes the files that follow from the code: `python -m deploy.generate`."""

import re
from pathlib import Path

import yaml
from prometheus_client.metrics import MetricWrapperBase

from feelwire_workers import metrics
from feelwire_workers.bus.kafka.cluster import topic_config
from feelwire_workers.bus.topics import policies
from feelwire_workers.settings import Settings

DEPLOY = Path(__file__).parent
TOPICS = DEPLOY / "strimzi/topics.yaml"
OPERATIONS = DEPLOY.parent / "docs/operations.md"

_METRICS_TABLE = re.compile(r"^\| Metric \|.*\n(\|.*\n)*", re.MULTILINE)


def declared_metrics() -> dict[str, MetricWrapperBase]:
    """By the name that Prometheus sees."""
    return {
        metric._name + "_total" * (metric._type == "counter"): metric
        for metric in vars(metrics).values()
        if isinstance(metric, MetricWrapperBase)
    }


def metrics_table() -> str:
    rows = [("Metric", "Type", "Labels", "Meaning"), ("---",) * 4]
    for name, metric in declared_metrics().items():
        rows.append(
            (f"`{name}`", str(metric._type), ", ".join(metric._labelnames), metric._documentation)
        )
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def strimzi_topics() -> str:
    values = yaml.safe_load((DEPLOY / "helm/strimzi-values.yaml").read_text())
    settings = Settings.model_construct()
    topics = [
        {
            "apiVersion": "kafka.strimzi.io/v1",
            "kind": "KafkaTopic",
            "metadata": {
                "name": values["settings"]["kafka"]["prefix"] + topic,
                "labels": {"strimzi.io/cluster": "events"},
            },
            "spec": {
                "partitions": settings.kafka.partitions if policy.partitioned else 1,
                "replicas": 3,
                "config": topic_config(policy),
            },
        }
        for topic, policy in policies(settings).items()
    ]
    heading = (
        "# The topics as feelwire would create them by default; written by deploy/generate.py.\n"
    )
    return heading + yaml.safe_dump_all(topics, sort_keys=False)


def generated() -> dict[Path, str]:
    page = OPERATIONS.read_text(encoding="utf-8")
    return {
        TOPICS: strimzi_topics(),
        OPERATIONS: _METRICS_TABLE.sub(lambda _: metrics_table(), page),
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
