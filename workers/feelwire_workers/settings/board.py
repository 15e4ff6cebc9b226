"""Settings for the board and alerts."""

from typing import Literal

from pydantic import Field, HttpUrl, Secret, SecretStr

from feelwire_workers.settings.section import File, Section


class BoardSettings(Section):
    host: str = Field(default="127.0.0.1", min_length=1)
    """The address to listen on. Any but loopback needs a token."""
    port: int | None = Field(default=None, ge=0, le=65535)
    """By default 8750; `up` and `demo` take a free one when that is in use. 0 picks one."""
    token: SecretStr | None = None
    """What viewers must give to see any data: 16 or more ASCII characters, without spaces."""
    token_file: File | None = None
    """A file that holds the token."""


class AlertSettings(Section):
    sensitivity: Literal["low", "normal", "high"] = "normal"
    """How much evidence an alert needs, for targets that set none of their own."""
    lateness_minutes: int = Field(default=60, ge=10, le=360)
    """How old a spike may be, by its posts' own times, and still go to a webhook."""
    webhook: Secret[HttpUrl] | None = None
    """Where alerts are posted, for targets that have no webhook of their own."""
    webhook_file: File | None = None
    """A file that holds the webhook's address."""
    webhook_format: Literal["auto", "json", "slack"] = "auto"
    """`auto` is Slack's format for addresses at hooks.slack.com, and plain JSON for others."""
    board_url: HttpUrl | None = None
    """The board's address as its viewers reach it, for a link in each webhook message."""
