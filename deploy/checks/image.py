"""Follows the Dockerfile's instructions in a folder, with a local Python for the base image."""

import json
import os
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from string import Template

from deploy.checks.tools import ROOT, CheckError, run

DOCKERFILE = ROOT / "deploy/Dockerfile"
_IGNORED = shutil.ignore_patterns("__pycache__")
_OWN_PATHS = re.compile(r"(?<![\w/])/(?:src|opt/feelwire|var/lib/feelwire)\b")


@dataclass
class Image:
    root: Path
    environment: dict[str, str] = field(default_factory=dict)
    entrypoint: list[str] = field(default_factory=list)
    user: str = "0:0"

    def relocated(self, text: str) -> str:
        """The text with the image's own paths moved under its root."""
        return _OWN_PATHS.sub(lambda path: f"{self.root}{path[0]}", text)


def instructions() -> list[tuple[str, str]]:
    lines = DOCKERFILE.read_text().replace("\\\n", " ").splitlines()
    parts = (line.partition(" ") for line in lines if line and not line.startswith("#"))
    return [(word, rest.strip()) for word, _, rest in parts]


def build(folder: Path, python: str) -> Image:
    base, root = folder / "base", folder / "root"
    run(python, "-m", "venv", base)
    root.mkdir()
    image, workdir, stages = Image(root), root, 0
    for word, rest in instructions():
        match word, rest.split():
            case "FROM", _:
                # A virtual environment cannot move, so every stage is built at the same place.
                root.rename(earlier := folder / f"stage-{stages}")
                root.mkdir()
                image = Image(root, {"PATH": f"{base}/bin:/usr/bin:/bin"})
                workdir, stages = root, stages + 1
            case "ENV", pairs:
                for name, _, value in (pair.partition("=") for pair in pairs):
                    image.environment[name] = Template(value).substitute(image.environment)
            case "WORKDIR", [path]:
                workdir = root / path.lstrip("/")
                workdir.mkdir(parents=True)
            case "COPY", ["--from=build", source, target]:
                shutil.copytree(f"{earlier}{source}", f"{root}{target}", symlinks=True)
            case "COPY", [*files, "./"]:
                for file in files:
                    shutil.copy(ROOT / file, workdir)
            case "COPY", [source, target]:
                shutil.copytree(ROOT / source, workdir / target, ignore=_IGNORED)
            case "RUN", _:
                own = {name: image.relocated(value) for name, value in image.environment.items()}
                run("sh", "-c", image.relocated(rest), cwd=workdir, env=os.environ | own)
            case "USER", [user]:
                image.user = user
            case "ENTRYPOINT", _:
                image.entrypoint = json.loads(rest)
            case "CMD", _:
                pass
            case _:
                raise CheckError(f"this check cannot follow: {word} {rest}")
    return image
