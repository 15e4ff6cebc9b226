"""Finding and running the programs that the checks use."""

import shutil
import subprocess
from functools import partial
from pathlib import Path
from typing import Any

from deploy.local.services import CACHE, UnavailableError
from deploy.local.waiting import wait_until

ROOT = Path(__file__).parents[2]
CONDA_PACKAGES = {
    "docker-compose": "docker-compose",
    "etcd": "etcd",
    "helm": "kubernetes-helm",
    "kube-apiserver": "kubernetes-server",
    "kubectl": "kubernetes-client",
}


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


wait_for = partial(wait_until, despite=(CheckError, OSError), pause=1)
