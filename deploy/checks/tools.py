"""Finding and running the programs that the checks use."""

import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from deploy.local.services import CACHE, UnavailableError

ROOT = Path(__file__).parents[2]
CONDA_PACKAGES = {
    "docker-compose": "docker-compose",
    "etcd": "etcd",
    "helm": "kubernetes-helm",
    "kube-apiserver": "kubernetes-server",
    "kubectl": "kubernetes-client",
}

T = TypeVar("T")


class CheckError(Exception):
    pass


def tool(program: str) -> str:
    """The program's path. Where it is missing, micromamba installs it into .cache."""
    package = CONDA_PACKAGES[program]
    installed = CACHE / package / "bin" / program
    if found := shutil.which(program) or shutil.which(installed):
        return found
    if not shutil.which("micromamba"):
        raise UnavailableError(f"{program} is missing: install it, or micromamba to fetch it")
    create = ["micromamba", "create", "--yes", "--override-channels", "--channel", "conda-forge"]
    try:
        run(*create, "--prefix", CACHE / package, package)
    except CheckError as error:
        raise UnavailableError(f"{program} could not be installed: {error}") from None
    return str(installed)


def run(*command: str | Path, **options: Any) -> str:
    """The command's output."""
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    if result.returncode:
        said = (result.stdout + result.stderr)[-3000:]
        raise CheckError(f"{' '.join(map(str, command))} failed:\n{said}")
    return str(result.stdout)


def wait_for(what: str, attempt: Callable[[], T], seconds: float = 120) -> T:
    """The first true result. An attempt may fail with CheckError or OSError meanwhile."""
    deadline, cause = time.monotonic() + seconds, ""
    while time.monotonic() < deadline:
        try:
            if result := attempt():
                return result
        except (CheckError, OSError) as error:
            cause = f": {error}"
        time.sleep(1)
    raise CheckError(f"waited {seconds:g} s for {what}{cause}")
