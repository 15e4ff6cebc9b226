import pytest

from feelwire.errors import InvalidInputError
from feelwire_workers.settings import load_settings


def test_flags_beat_variables_which_beat_the_file(tmp_path, monkeypatch):
    config = tmp_path / "feelwire.toml"
    lines = [
        'model = "file"',
        "[kafka]",
        'servers = "file:1"',
        'prefix = "file."',
        "partitions = 2",
    ]
    config.write_text("\r\n".join(lines), encoding="utf-8-sig")
    monkeypatch.setenv("FEELWIRE_KAFKA_SERVERS", "variable:1")
    monkeypatch.setenv("FEELWIRE_KAFKA_PREFIX", "variable.")
    monkeypatch.setenv("FEELWIRE_RETENTION_DAYS", "5")
    monkeypatch.setenv("FEELWIRE_TRACK", "Acme, Bank of Globex,")
    settings = load_settings(config, model=None, kafka={"servers": "flag:1", "prefix": None})
    kafka = settings.kafka
    assert (kafka.servers, kafka.prefix, kafka.partitions) == ("flag:1", "variable.", 2)
    assert (settings.model, settings.retention_days) == ("file", 5)
    assert settings.track == ("Acme", "Bank of Globex")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("retention_days = 0", "retention_days"),
        ('[kafka]\npasword = "hunter2"', "kafka.pasword: there is no such setting"),
        ('[redis]\npassword = ["hunter2"]', "redis.password"),
        ('[redis]\npassword_file = "/no/such/file"', "redis.password_file"),
        ("model = hunter2", "line 1"),
    ],
)
def test_a_bad_setting_is_named_and_its_value_is_not_shown(tmp_path, content, cause):
    (tmp_path / "bad.toml").write_text(content)
    with pytest.raises(InvalidInputError, match=cause) as refusal:
        load_settings(tmp_path / "bad.toml")
    assert "hunter2" not in str(refusal.value)


def test_variables_that_kubernetes_adds_for_a_service_are_harmless(monkeypatch):
    monkeypatch.setenv("FEELWIRE_PORT", "tcp://127.0.0.1:80")
    monkeypatch.setenv("FEELWIRE_SERVICE_HOST", "127.0.0.1")
    assert load_settings().retention_days == 30
