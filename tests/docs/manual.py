"""The manual's examples, and a shell to type them in."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)

_COMMAND = re.compile(r"[a-z.][\w./-]* (?!= )|[A-Z_]+=\S* ")
_NOT_COMMANDS = {"acme air", "kill -9", "up --once"}


def blocks(*languages):
    return [
        pytest.param(code, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, (language, code) in enumerate(BLOCK.findall(page.read_text()))
        if language in languages
    ]


def inline_code(text):
    return [" ".join(code.split()) for code in re.findall(r"`([^`]+)`", BLOCK.sub("", text))]


def commands_in(text):
    """Each command line, in a block or in a sentence, with what it is shown to print."""
    inline = (code for code in inline_code(text) if _COMMAND.match(code))
    found = {code: "" for code in inline if code not in _NOT_COMMANDS}
    for language, code in BLOCK.findall(text):
        if language == "sh":
            found |= dict.fromkeys(re.split(r"\n+| && ", re.sub(r" +# .*", "", code.strip())), "")
        elif language == "console":
            found |= re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", code, re.M)
    return found


COMMANDS = commands_in(MANUAL)
untested = set(COMMANDS)


def take(pattern):
    """The commands that start so, in the manual's order. The caller answers for testing them."""
    lines = [line for line in COMMANDS if re.match(pattern, line)]
    assert lines, f"the manual no longer has a command like {pattern}"
    untested.difference_update(lines)
    return lines


def with_programs(*programs):
    """An environment that has these on its path, and then this Python and its scripts."""
    folders = [str(Path(program).parent) for program in (*programs, sys.executable)]
    return os.environ | {"PATH": os.pathsep.join([*folders, os.environ["PATH"]])}


def shell(*lines, cwd, env=None):
    """Types the lines into one shell, which stops at the first that fails."""
    command = ["bash", "-ec", "\n".join(lines)]
    env = env or with_programs()
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)


def output(result):
    assert result.returncode == 0, (result.stdout + result.stderr)[-5000:]
    return result.stdout
