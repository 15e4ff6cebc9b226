"""Rendering the chart."""

import json
from collections.abc import Mapping
from typing import Any

import yaml

from deploy.checks.tools import ROOT, run, tool

CHART = ROOT / "deploy/helm/feelwire"
STRIMZI_VALUES = ROOT / "deploy/helm/strimzi-values.yaml"
NAMESPACE = "feelwire"

Object = dict[str, Any]

LEAST: Object = {
    "image": {"repository": "example.invalid/feelwire"},
    "settings": {"kafka": {"servers": "kafka:9092"}, "redis": {"url": "redis://redis:6379/0"}},
    "secrets": {"boardToken": {"name": "feelwire", "key": "board-token"}},
    "watchlist": {"targets": ["Acme"]},
}
"""The fewest values that the chart accepts."""

BUILT_IN: Object = {
    "ingest": {"x": {"enabled": True}},
    "secrets": {
        "xBearerToken": {"name": "feelwire", "key": "x-token"},
        "redisPassword": {"name": "feelwire", "key": "redis-password"},
        "alertsWebhook": {"name": "feelwire", "key": "webhook"},
    },
    "networkPolicy": {
        "boardFrom": [{"podSelector": {"matchLabels": {"app": "gateway"}}}],
        "egress": [{"ports": [{"port": 443}, {"port": 9093}, {"port": 6379}]}],
    },
    "monitoring": {"dashboard": {"enabled": True}},
}
"""The options that need no operator."""

OPERATORS: Object = {
    "scorer": {"autoscaling": {"enabled": True}},
    "monitoring": {"podMonitor": {"enabled": True}, "prometheusRule": {"enabled": True}},
}


def strimzi_values() -> Object:
    return dict(yaml.safe_load(STRIMZI_VALUES.read_text()))


def merged(*layers: Mapping[str, Any]) -> Object:
    result: Object = {}
    for layer in layers:
        for key, value in layer.items():
            both = isinstance(value, dict) and isinstance(result.get(key), dict)
            result[key] = merged(result[key], value) if both else value
    return result


def helm(*arguments: str, values: Mapping[str, Any]) -> str:
    options = ["--namespace", NAMESPACE, "--values", "-"]
    return run(tool("helm"), *arguments, CHART, *options, input=json.dumps(values))


def render(*layers: Mapping[str, Any], release: str = "feelwire") -> dict[str, Object]:
    """The objects for LEAST and these values, by "Kind/name"."""
    text = helm("template", release, values=merged(LEAST, *layers))
    objects = filter(None, yaml.safe_load_all(text))
    return {f"{each['kind']}/{each['metadata']['name']}": each for each in objects}


def workloads(objects: Mapping[str, Object]) -> dict[str, Object]:
    """By component."""
    return {
        each["spec"]["selector"]["matchLabels"]["app.kubernetes.io/component"]: each
        for each in objects.values()
        if each["kind"] in ("Deployment", "StatefulSet")
    }
