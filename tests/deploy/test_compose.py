"""The Compose file, as docker-compose resolves it, and the image's inputs."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest
import yaml

from deploy.checks.chart import CHART
from deploy.checks.image import instructions
from deploy.checks.tools import ROOT, CheckError, run, tool
from deploy.local.services import require
from feelwire.watchlist import parse_watchlist
from feelwire_workers.settings import load_settings

TOKEN = "board-token-0123456789"


def resolve(folder, dotenv):
    shutil.copytree(ROOT / "deploy", folder / "deploy", ignore=shutil.ignore_patterns(".env"))
    (folder / "deploy/compose/.env").write_text(dotenv)
    command = [tool("docker-compose"), "--profile", "x", "config", "--format", "json"]
    return json.loads(run(*command, cwd=folder / "deploy/compose"))["services"]


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    dotenv = f"FEELWIRE_BOARD_TOKEN={TOKEN}\nFEELWIRE_MODEL=fast\n"
    return resolve(tmp_path_factory.mktemp("compose"), dotenv)


def mounted(service, target):
    """The file here that the container sees at `target`."""
    for volume in service["volumes"]:
        if Path(target).is_relative_to(volume["target"]):
            return Path(volume["source"]) / Path(target).relative_to(volume["target"])
    raise LookupError(target)


def test_a_missing_token_is_named(tmp_path):
    with pytest.raises(CheckError, match="FEELWIRE_BOARD_TOKEN"):
        resolve(tmp_path, "")


def test_ports_are_on_loopback_and_mounted_files_exist(services):
    ports = [port for service in services.values() for port in service.get("ports", ())]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}
    for service in services.values():
        assert all(Path(v["source"]).exists() for v in service["volumes"] if v["type"] == "bind")


@pytest.mark.parametrize("name", ["ingest-bluesky", "ingest-x", "embed", "scorer", "board"])
def test_each_worker_gets_valid_settings(services, name, monkeypatch):
    for variable, value in services[name]["environment"].items():
        monkeypatch.setenv(variable, value)
    settings = load_settings()
    assert (settings.model, settings.board.token.get_secret_value()) == ("fast", TOKEN)
    listeners = services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    assert f"//{settings.kafka.servers}" in listeners
    assert parse_watchlist(mounted(services[name], settings.watchlist).read_text()).entries
    port = settings.board.port if name == "board" else settings.metrics.port
    assert f":{port}/readyz" in services[name]["healthcheck"]["test"][-1]


def test_prometheus_scrapes_every_worker_and_loads_the_rules(services, tmp_path):
    for name in ("prometheus.yml", "alerts.yaml"):
        shutil.copy(mounted(services["prometheus"], f"/etc/prometheus/{name}"), tmp_path / name)
    assert "rules found" in run(require("promtool"), "check", "config", tmp_path / "prometheus.yml")
    (job,) = yaml.safe_load((tmp_path / "prometheus.yml").read_text())["scrape_configs"]
    (lookup,) = job["dns_sd_configs"]
    assert job["job_name"] == "feelwire"
    assert {name: str(lookup["port"]) for name in lookup["names"]} == {
        name: service["environment"]["FEELWIRE_METRICS_PORT"]
        for name, service in services.items()
        if "build" in service and name != "board"
    }


def test_the_build_context_holds_exactly_what_the_dockerfile_copies():
    copies = [rest.split() for word, rest in instructions() if word == "COPY"]
    copied = {name for *names, _ in copies if "--from=build" not in names for name in names}
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    assert copied == {line[1:] for line in lines if line.startswith("!")}
    assert all((ROOT / name).exists() for name in copied)


def test_the_chart_deploys_this_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == version
