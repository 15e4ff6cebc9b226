"""The operations page's commands, with the real tools and servers on loopback."""

import json
import re
import shutil

import yaml

from deploy.checks import chart, cluster
from deploy.checks.tools import run, tool, wait_for
from tests.docs.manual import ROOT, blocks, output, shell, take, with_programs

COMPOSE = take(r"cd deploy/compose|echo .* > \.env|docker compose ")
KUBERNETES = take("kubectl |helm ")
(CHECKS,) = take("python -m deploy.checks$")
OPERATORS_KINDS = {
    "monitoring.coreos.com": ("PodMonitor", "PrometheusRule"),
    "kafka.strimzi.io": ("Kafka", "KafkaNodePool", "KafkaTopic", "KafkaUser"),
}


def copy_deploy(folder):
    shutil.copytree(ROOT / "deploy", folder / "deploy", ignore=shutil.ignore_patterns(".env"))


def definition(group, kind):
    """Stands in for an operator's own, and accepts any content."""
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    names = {"kind": kind, "plural": f"{kind.lower()}s"}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{names['plural']}.{group}"},
        "spec": {"group": group, "names": names, "scope": "Namespaced", "versions": [version]},
    }


def test_compose_gets_as_far_as_asking_for_an_engine(tmp_path):
    """It reads its flags, .env and its file before it connects."""
    copy_deploy(tmp_path)
    engine = f"unix://{tmp_path}/absent"
    environment = with_programs(tool("docker-compose")) | {"DOCKER_HOST": engine}
    lines = [line.replace("docker compose", "docker-compose") for line in COMPOSE]
    output(shell(*lines[:-1], cwd=tmp_path, env=environment))
    assert engine in shell(*lines, cwd=tmp_path, env=environment).stderr


def test_the_kubernetes_commands_on_a_real_api_server(tmp_path):
    copy_deploy(tmp_path)
    values = chart.merged(*(yaml.safe_load(block.values[0]) for block in blocks("yaml")))
    (tmp_path / "values.yaml").write_text(yaml.safe_dump(values))
    with cluster.api_server(tmp_path) as flag:
        environment = with_programs(tool("helm"), tool("kubectl"))
        environment |= {"KUBECONFIG": flag.partition("=")[2], "HOME": str(tmp_path)}

        def kubectl(*arguments, **options):
            return run(tool("kubectl"), "-n", "feelwire", *arguments, env=environment, **options)

        kinds = [definition(g, kind) for g, kinds in OPERATORS_KINDS.items() for kind in kinds]
        kubectl("create", "-f", "-", input=yaml.safe_dump_all(kinds))
        names = ",".join(kind["metadata"]["name"] for kind in kinds)
        wait_for(lambda: kubectl("get", names, "-o=json"), "the operators' kinds")

        printed = output(shell(*KUBERNETES, cwd=tmp_path, env=environment))
        assert "REVISION: 2" in printed
        assert kubectl("get", "podmonitors,prometheusrules", "-o", "name").count("\n") == 2
        token = values["secrets"]["boardToken"]
        assert json.loads(kubectl("get", "secret", token["name"], "-o=json"))["data"][token["key"]]
        service, port = re.search(r"port-forward (\S+) (\d+)", printed).groups()
        assert kubectl("get", service, "-o=jsonpath={.spec.ports[*].port}") == port


def test_the_deployment_checks_that_need_no_root():
    for program in ("etcd", "helm", "kube-apiserver", "kubectl"):
        tool(program)  # here, so that one that cannot be had is told from a failed check
    assert "every check passed" in output(shell(f"{CHECKS} --only cluster", cwd=ROOT))
