"""Installs the chart on a real kube-apiserver that enforces the restricted profile."""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from deploy.checks import chart
from deploy.checks.tools import CheckError, run, tool, wait_for
from deploy.local.services import Server, free_port, require


def check(folder: Path) -> None:
    with api_server(folder) as kubeconfig:

        def create(manifest: chart.Object) -> None:
            command = ["create", "--namespace", chart.NAMESPACE, "--filename", "-"]
            text = json.dumps({"apiVersion": "v1", **manifest})
            run(tool("kubectl"), kubeconfig, *command, "--warnings-as-errors", input=text)

        labels = {
            f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")
        }
        create({"kind": "Namespace", "metadata": {"name": chart.NAMESPACE, "labels": labels}})
        create({"kind": "ServiceAccount", "metadata": {"name": "default"}})
        everything = chart.merged(chart.LEAST, chart.BUILT_IN, chart.strimzi_values())
        chart.helm("install", kubeconfig, "feelwire", values=chart.LEAST)
        chart.helm("upgrade", kubeconfig, "feelwire", values=everything)
        print("helm install and upgrade are accepted")

        # The profile is enforced on pods, and there is no controller here to make them.
        for name, workload in chart.workloads(chart.render(everything)).items():
            spec = workload["spec"]["template"]["spec"]
            for claim in workload["spec"].get("volumeClaimTemplates", ()):
                volume = claim["metadata"]["name"]
                spec["volumes"].append(
                    {"name": volume, "persistentVolumeClaim": {"claimName": name}}
                )
            create({"kind": "Pod", "metadata": {"name": name}, "spec": spec})
            print(f"{name}: its pod is admitted under the restricted profile")

        del spec["securityContext"]
        try:
            create({"kind": "Pod", "metadata": {"name": "control"}, "spec": spec})
        except CheckError as error:
            if "forbidden: violates PodSecurity" not in str(error):
                raise
        else:
            raise CheckError("the server does not enforce the profile")
        print("a pod without its security context is refused")


@contextmanager
def api_server(folder: Path) -> Iterator[str]:
    """Yields the --kubeconfig flag that reaches it."""
    etcd_port, port, token = free_port(), free_port(), secrets.token_hex()
    etcd_url, peer_url = f"http://127.0.0.1:{etcd_port}", f"http://127.0.0.1:{free_port()}"
    etcd = [
        tool("etcd"),
        f"--listen-client-urls={etcd_url}",
        f"--advertise-client-urls={etcd_url}",
        f"--listen-peer-urls={peer_url}",
        f"--initial-advertise-peer-urls={peer_url}",
        f"--initial-cluster=default={peer_url}",
    ]
    run(require("openssl"), "genrsa", "-out", folder / "accounts.key", "2048")
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    server = [
        tool("kube-apiserver"),
        f"--etcd-servers={etcd_url}",
        f"--secure-port={port}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        "--cert-dir=certificates",
        "--token-auth-file=tokens.csv",
        "--authorization-mode=RBAC",
        "--service-cluster-ip-range=10.0.0.0/24",
        "--service-account-issuer=https://127.0.0.1",
        "--service-account-key-file=accounts.key",
        "--service-account-signing-key-file=accounts.key",
    ]
    cluster = {
        "server": f"https://127.0.0.1:{port}",
        "certificate-authority": "certificates/apiserver.crt",
    }
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "local", "cluster": cluster}],
        "users": [{"name": "admin", "user": {"token": token}}],
        "contexts": [{"name": "local", "context": {"cluster": "local", "user": "admin"}}],
        "current-context": "local",
    }
    (folder / "kubeconfig").write_text(json.dumps(config))
    flag = f"--kubeconfig={folder / 'kubeconfig'}"
    with Server(folder, etcd_port, etcd), Server(folder, port, server):
        wait_for(lambda: run(tool("kubectl"), flag, "get", "--raw=/readyz"), "kube-apiserver")
        yield flag
