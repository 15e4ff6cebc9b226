"""The Helm chart, rendered by helm and read by feelwire's own parsers."""

import json
import re

import pytest
import yaml

from deploy.checks import queries
from deploy.checks.chart import (
    BUILT_IN,
    LEAST,
    OPERATORS,
    helm,
    merged,
    render,
    strimzi_values,
    workloads,
)
from deploy.checks.pods import Pod
from deploy.checks.tools import CheckError
from feelwire.watchlist import parse_watchlist
from feelwire_workers.bus.kafka.cluster import Cluster
from feelwire_workers.bus.kafka.reader import KafkaReader
from feelwire_workers.bus.topics import SCORERS, Topic
from feelwire_workers.settings import load_settings

EVERYTHING = merged(LEAST, BUILT_IN, OPERATORS, strimzi_values())
SECRETS = {
    "feelwire": {
        "board-token": "board-token-0123456789",
        "x-token": "x-secret",
        "redis-password": "redis-secret",
        "webhook": "http://127.0.0.1:1/hook",
    },
    "feelwire-kafka": {"password": "kafka-secret"},
    "events-cluster-ca-cert": {"ca.crt": "a certificate"},
}


@pytest.fixture(scope="module")
def objects():
    return render(EVERYTHING)


def pod_spec(objects, component):
    return workloads(objects)[component]["spec"]["template"]["spec"]


def settings_of(objects, component, root, secrets=SECRETS):
    environment = Pod(workloads(objects)[component], objects, secrets, root).environment
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        return load_settings(root / "etc/feelwire/settings/feelwire.toml")


@pytest.mark.parametrize("values", [LEAST, EVERYTHING], ids=["least", "everything"])
def test_lint(values):
    assert "0 chart(s) failed" in helm("lint", "--strict", values=values)


@pytest.mark.parametrize(
    ("component", "expected"),
    [
        ("ingest-bluesky", {"kafka"}),
        ("ingest-x", {"kafka", "x"}),
        ("embed", {"kafka"}),
        ("scorer", {"kafka", "redis", "webhook"}),
        ("board", {"redis", "board"}),
    ],
)
def test_each_pod_gets_the_settings_and_only_its_own_secrets(
    objects, component, expected, tmp_path
):
    settings = settings_of(objects, component, tmp_path)
    assert (settings.kafka.partitions, settings.kafka.prefix) == (6, "feelwire.")
    if component != "board":
        assert list(parse_watchlist(settings.watchlist.read_text()).entries) == ["acme"]
    files = {
        "kafka": (settings.kafka.password_file, "kafka-secret"),
        "redis": (settings.redis.password_file, "redis-secret"),
        "x": (settings.x.bearer_token_file, "x-secret"),
        "board": (settings.board.token_file, "board-token-0123456789"),
        "webhook": (settings.alerts.webhook_file, "http://127.0.0.1:1/hook"),
    }
    assert {name for name, (file, _) in files.items() if file} == expected
    assert all(file.read_text() == secret for file, secret in files.values() if file)


def test_the_redis_url_can_be_a_secret(tmp_path):
    url = "rediss://user:secret@redis:6380/1"
    objects = render({"secrets": {"redisUrl": {"name": "redis", "key": "url"}}})
    settings = settings_of(objects, "scorer", tmp_path, {"redis": {"url": url}})
    assert settings.redis.url.get_secret_value() == url


def test_names_stay_text():
    names = ['Say "hi" \\ co', "{{ .Values }}", "a\n---\nkind: Pod", "$(HOME) # é 株", "no", "007"]
    targets = [*names, {"name": "Acme", "aliases": ["Acme: Air"], "muted": True}]
    text = render({"watchlist": {"targets": targets}})["ConfigMap/feelwire-watchlist"]["data"]
    *plain, acme = parse_watchlist(text["watchlist.toml"]).entries.values()
    assert [entry.name for entry in plain] == names
    assert (acme.aliases, acme.muted) == (("Acme: Air",), True)


def test_settings_restart_the_pods_and_the_watchlist_does_not():
    def templates(values):
        return [each["spec"]["template"] for each in workloads(render(values)).values()]

    before = templates({})
    assert templates({"watchlist": {"targets": ["Globex"]}}) == before
    after = templates({"settings": {"model": "fast"}})
    assert all(old != new for old, new in zip(before, after, strict=True))


@pytest.mark.parametrize(
    ("key", "volume"),
    [
        ("existingConfigMap", {"configMap": {"name": "mine"}}),
        ("existingSecret", {"secret": {"secretName": "mine"}}),
    ],
)
def test_a_watchlist_of_ones_own(key, volume):
    objects = render({"watchlist": {"targets": [], key: "mine"}})
    assert "ConfigMap/feelwire-watchlist" not in objects
    assert {"name": "watchlist", **volume} in pod_spec(objects, "scorer")["volumes"]


def test_pods_are_locked_down_and_outlast_an_outage(objects):
    for component in workloads(objects):
        spec = pod_spec(objects, component)
        (container,) = spec["containers"]
        assert spec["enableServiceLinks"] is spec["automountServiceAccountToken"] is False
        assert spec["securityContext"]["runAsNonRoot"]
        assert container["securityContext"]["readOnlyRootFilesystem"]
        assert container["livenessProbe"]["httpGet"]["path"] == "/healthz"
        assert spec["terminationGracePeriodSeconds"] > 30
        assert not any("subPath" in mount for mount in container["volumeMounts"])


def test_sources_and_the_embedding_worker_never_run_twice(objects):
    for component in ("ingest-bluesky", "ingest-x", "embed"):
        workload = workloads(objects)[component]
        assert (workload["kind"], workload["spec"]["replicas"]) == ("StatefulSet", 1)


def test_keda_watches_the_scorers_own_group_and_owns_the_replicas(objects, tmp_path):
    kafka = settings_of(objects, "scorer", tmp_path).kafka
    reader = KafkaReader(Cluster(kafka, {}), Topic.POSTS, SCORERS)
    (trigger,) = objects["ScaledObject/feelwire-scorer"]["spec"]["triggers"]
    watched = trigger["metadata"]
    assert (watched["topic"], watched["consumerGroup"]) == (reader._name, reader._group)
    assert (watched["tls"], watched["sasl"]) == ("enable", "scram_sha512")
    login = objects[f"TriggerAuthentication/{trigger['authenticationRef']['name']}"]["spec"]
    assert {
        ref["parameter"]: SECRETS[ref["name"]][ref["key"]] for ref in login["secretTargetRef"]
    } == {"password": "kafka-secret", "ca": "a certificate"}
    (user,) = login["configMapTargetRef"]
    assert objects[f"ConfigMap/{user['name']}"]["data"][user["key"]] == kafka.username
    assert "replicas" not in workloads(objects)["scorer"]["spec"]
    assert workloads(render())["scorer"]["spec"]["replicas"] == 2


def test_no_peers_admits_nobody():
    policy = render({"networkPolicy": {"metricsFrom": []}})["NetworkPolicy/feelwire"]["spec"]
    assert (policy["policyTypes"], policy["ingress"]) == (["Ingress"], None)


def test_the_rules_watch_this_release_alone(objects):
    (endpoint,) = objects["PodMonitor/feelwire"]["spec"]["podMetricsEndpoints"]
    job = next(r["replacement"] for r in endpoint["relabelings"] if r["targetLabel"] == "job")
    groups = objects["PrometheusRule/feelwire"]["spec"]["groups"]
    rules = [rule for group in groups for rule in group["rules"]]
    assert [r["annotations"] for r in rules] == [r["annotations"] for r in queries.rules()]
    for rule in rules:
        assert set(re.findall(r'job="(.*?)"', rule["expr"])) == {job}


def test_the_dashboard_arrives_whole(objects):
    config_map = objects["ConfigMap/feelwire-dashboard"]
    assert config_map["metadata"]["labels"]["grafana_dashboard"] == "1"
    shipped = json.loads(config_map["data"]["feelwire.json"])
    assert shipped == json.loads(queries.DASHBOARD.read_text())


def test_long_release_names_stay_apart_and_leave_room_for_a_revision_hash():
    one, other = (render(EVERYTHING, release="a" * 52 + end) for end in "12")
    assert not one.keys() & other.keys()
    assert max(len(each["metadata"]["name"]) for each in one.values()) <= 52


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ("image: {repository: ''}", "set image.repository"),
        ("settings: {kafka: {servers: ''}}", "set settings.kafka.servers"),
        ("settings: {redis: {url: null}}", "settings.redis.url|/settings/redis/url"),
        ("watchlist: {targets: []}", "set one of watchlist"),
        ("watchlist: {existingSecret: mine}", "set one of watchlist"),
        ("watchlist: {targets: [no]}", "watchlist.targets.0"),
        ("watchlist: {targets: [{name: A, webhook: 'http://h/leak'}]}", "existingSecret"),
        ("secrets: {boardToken: null}", "the board needs secrets.boardToken"),
        ("secrets: {kafkaCa: {name: ca}}", "key"),
        ("secrets: {kafkaCa: {name: ca, key: ca.crt}}", "settings.kafka.tls"),
        ("ingest: {x: {enabled: true}}", "secrets.xBearerToken"),
        ("ingest: {x: {replicas: 2}}", "replicas"),
        ("settings: {kafka: {username: me}}", "secrets.kafkaPassword"),
        ("settings: {x: {bearer_token: leak}}", "settings.x.bearer_token would be stored"),
        ("settings: {redis: {url: 'redis://:leak@redis'}}", "holds a password"),
        ("scorer: {autoscaling: {minReplicas: 7}}", "above maxReplicas"),
        ("pods: {terminationGracePeriodSeconds: 10}", "terminationGracePeriodSeconds"),
        ("monitoring: {prometheusRule: {enabled: true}}", "enable both"),
        ("scorers: {replicas: 3}", "scorers"),
    ],
)
def test_bad_values_are_refused_with_the_cause(values, cause):
    with pytest.raises(CheckError, match=cause) as refusal:
        render(yaml.safe_load(values))
    assert "leak" not in str(refusal.value)
