"""Runs a rendered pod as a process: its own command, environment, volumes and user."""

import os
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

from deploy.checks.chart import Object
from deploy.checks.image import Image
from deploy.checks.tools import CheckError

Secrets = Mapping[str, Mapping[str, str]]


def fetch(url: str, **headers: str) -> str:
    with build_opener(ProxyHandler({})).open(Request(url, headers=headers), timeout=10) as reply:
        return str(reply.read().decode())


class Pod:
    """Its mounts lie under `root`, and it listens on a loopback `address` of its own."""

    process: subprocess.Popen[bytes]

    def __init__(
        self,
        workload: Object,
        objects: Mapping[str, Object],
        secrets: Secrets,
        root: Path,
        address: str = "127.0.0.1",
    ) -> None:
        self._spec = workload["spec"]["template"]["spec"]
        (self._container,) = self._spec["containers"]
        self._secrets = secrets
        self._root = root
        self._address = address
        self.name = root.name
        (self.port,) = self._container["ports"]
        self.endpoint = f"{address}:{self.port['containerPort']}"
        self.mount(objects)
        self.environment = {v["name"]: self._value(v) for v in self._container["env"]}

    def mount(self, objects: Mapping[str, Object]) -> None:
        """As the kubelet does, it updates a volume's files by swapping one link."""
        volumes = {volume["name"]: volume for volume in self._spec["volumes"]}
        for mount in self._container["volumeMounts"]:
            folder = self._path(mount["mountPath"])
            folder.mkdir(parents=True, exist_ok=True)
            if mount.get("readOnly"):
                version = Path(tempfile.mkdtemp(dir=folder, prefix=".."))
                version.chmod(0o755)
                for name, text in self._files(volumes[mount["name"]], objects).items():
                    (version / name).write_text(text)
                    if not (folder / name).is_symlink():
                        (folder / name).symlink_to(f"..data/{name}")
                (folder / "..next").symlink_to(version.name)
                (folder / "..next").replace(folder / "..data")

    def start(self, image: Image) -> None:
        """It can write to its writable mounts, and owns nothing else."""
        identity = self._spec["securityContext"]
        user, group = identity["runAsUser"], identity["runAsGroup"]
        for mount in self._container["volumeMounts"]:
            if not mount.get("readOnly"):
                os.chown(self._path(mount["mountPath"]), user, group)
        environment = {name: self._relocated(value) for name, value in image.environment.items()}
        environment |= {
            "PATH": image.relocated(image.environment["PATH"]),
            "HOME": str(self._root),
            "TMPDIR": str(self._path("/tmp")),
            **self.environment,
        }
        with (self._root / "log").open("ab") as log:
            self.process = subprocess.Popen(
                [*image.entrypoint, *self._container["args"]],
                env=environment,
                cwd=self._root,
                stdout=log,
                stderr=log,
                user=user,
                group=group,
                extra_groups=[],
            )

    def probe(self, kind: str) -> str:
        """`kind` is startup, liveness or readiness."""
        if self.process.poll() is not None:
            raise RuntimeError(f"{self.name} exited:\n{self.log()[-2000:]}")
        request = self._container[f"{kind}Probe"]["httpGet"]
        if request["port"] != self.port["name"]:
            raise CheckError(f"{self.name} has no port {request['port']}")
        # The kubelet names the pod's address, which is never loopback.
        return fetch(f"http://{self.endpoint}{request['path']}", Host="10.0.0.9")

    def stop(self) -> None:
        self.process.terminate()
        if self.process.wait(self._spec["terminationGracePeriodSeconds"]):
            raise CheckError(f"{self.name} did not stop cleanly:\n{self.log()[-2000:]}")

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def log(self) -> str:
        return (self._root / "log").read_text()

    def _path(self, path: str) -> Path:
        return self._root / path.lstrip("/")

    def _relocated(self, value: str) -> str:
        if value.startswith("/"):
            return str(self._path(value))
        return self._address if value == "0.0.0.0" else value

    def _value(self, variable: Object) -> str:
        if "value" in variable:
            return self._relocated(variable["value"])
        reference = variable["valueFrom"]["secretKeyRef"]
        return self._secrets[reference["name"]][reference["key"]]

    def _files(self, volume: Object, objects: Mapping[str, Object]) -> Mapping[str, str]:
        if "configMap" in volume:
            return dict(objects[f"ConfigMap/{volume['configMap']['name']}"]["data"])
        return {
            item["path"]: self._secrets[source["secret"]["name"]][item["key"]]
            for source in volume["projected"]["sources"]
            for item in source["secret"]["items"]
        }
