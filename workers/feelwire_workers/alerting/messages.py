"""The body of a webhook call: plain JSON, or Slack's format."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode, urlsplit

import msgspec

from feelwire.view.results import Incident
from feelwire_workers.settings.board import AlertSettings

_QUOTED_LENGTH, _REASON_LENGTH = 400, 150
# Whatever reads the message finds no mention and no <!channel>, in Slack or in its imitators.
_HARMLESS = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@\u200b"})


def webhook_body(incident: Incident, address: str, settings: AlertSettings) -> bytes:
    place = urlencode({"target": incident.target_id})
    link = f"{settings.board_url}#{place}" if settings.board_url else None
    at_slack = urlsplit(address).hostname == "hooks.slack.com"
    if settings.webhook_format == "slack" or (settings.webhook_format == "auto" and at_slack):
        return msgspec.json.encode(_for_slack(incident, link))
    return msgspec.json.encode({"schema": 1, **msgspec.to_builtins(incident), "board": link})


def reason_lines(incident: Incident) -> Iterator[str]:
    """For people to read. A viral post's reason has no count, being that of one post."""
    for reason in incident.reasons:
        count = f" ({'about ' if reason.estimated else ''}{reason.posts:,})"
        yield _cut(reason.text, _REASON_LENGTH) + (count if incident.trigger == "surge" else "")


def _for_slack(incident: Incident, link: str | None) -> dict[str, Any]:
    what = f"{incident.headline}."
    if incident.emotion != "none":
        what += f" Main emotion: {incident.emotion}."
    blocks = [{"type": "section", "text": _plain(f"🚨 {incident.target}: {what}")}]
    if why := [f"• {line}" for line in reason_lines(incident)]:
        blocks.append({"type": "section", "text": _plain("\n".join(["Why:", *why]), 550)})
    for post in incident.examples:
        blocks.append({"type": "section", "text": _plain(f"“{post.text}”")})
        if post.link:
            blocks.append(_link(post.link, "Open the post"))
    if link:
        blocks.append(_link(link, "Open the board"))
    return {
        "text": f"{incident.target}: {what}".translate(_HARMLESS),
        "blocks": blocks,
        "unfurl_links": False,
    }


def _plain(text: str, length: int = _QUOTED_LENGTH) -> dict[str, Any]:
    """Escaping may make it five times as long, and a section holds 3,000 characters."""
    return {"type": "plain_text", "text": _cut(text, length).translate(_HARMLESS), "emoji": False}


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def _link(address: str, label: str) -> dict[str, Any]:
    return {"type": "context", "elements": [{"type": "mrkdwn", "text": f"<{address}|{label}>"}]}
