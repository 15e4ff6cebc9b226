"""The slow checks of the deployment files: `python -m deploy.checks`. Linux only."""

import argparse
import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from deploy.checks import cluster, image, live
from deploy.checks.tools import CheckError, run
from deploy.local.services import UnavailableError


def check_image(folder: Path, python: str) -> image.Image:
    built = image.build(folder, python)
    packages = built.root / "opt/feelwire"
    if any(packages.glob("lib/*/site-packages/torch*")):
        raise CheckError("the image holds torch")
    if built.user.partition(":")[0] in ("0", "root"):
        raise CheckError("the image runs as root")
    size = run("du", "--summarize", "--block-size=M", packages).split()[0]
    print(f"the Dockerfile's steps install {size}iB, without torch")
    return built


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m deploy.checks", description=__doc__)
    parser.add_argument("--only", choices=("cluster", "pods"))
    parser.add_argument(
        "--python", default="/usr/bin/python3", help="the image's Python; any user must reach it"
    )
    arguments = parser.parse_args()
    if arguments.only != "cluster" and os.geteuid():
        parser.error("starting the pods as the chart's user needs root; `--only cluster` does not")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = Path(tempfile.mkdtemp(prefix="feelwire-checks-"))
    folder.chmod(0o755)
    print(f"working in {folder}, which is kept if a check fails")
    if arguments.only != "pods":
        (folder / "cluster").mkdir()
        cluster.check(folder / "cluster")
    if arguments.only != "cluster":
        live.check(folder, check_image(folder / "image", arguments.python))
    shutil.rmtree(folder)
    print("every check passed")


if __name__ == "__main__":
    try:
        main()
    except (CheckError, TimeoutError, UnavailableError) as error:
        sys.exit(str(error))
