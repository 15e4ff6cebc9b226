"""Delivers live alerts to their webhooks, at least once, also across restarts."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus

import msgspec
import requests
import structlog

from feelwire.alerts import Alert
from feelwire.layout import HOUR
from feelwire.view.results import Incident
from feelwire_workers import metrics
from feelwire_workers.alerting.messages import webhook_body
from feelwire_workers.bus.base import Bus, Outgoing, Writer, latest_values
from feelwire_workers.bus.topics import Topic
from feelwire_workers.settings.board import AlertSettings

STATE_KEY = "webhooks"
GIVE_UP_AFTER = HOUR
FIRST_WAIT, LONGEST_WAIT = 1.0, 300.0
TIMEOUT = 10

_REMEMBERED_FOR = 2 * GIVE_UP_AFTER
_WORTH_RETRYING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)

log = structlog.get_logger()


class Finished(msgspec.Struct):
    """In the `state` topic: the recent alerts that need no more calls, and when each was raised."""

    schema: int = 1
    alerts: dict[str, float] = {}


@dataclass
class _Pending:
    alert: Alert
    raised_at: float
    due: float = 0.0
    wait: float = 0.0


class Webhooks:
    def __init__(
        self,
        settings: AlertSettings,
        bus: Bus,
        writer: Writer,
        address: Callable[[str], str | None],
    ) -> None:
        """`address` gives a target's webhook, if it has one."""
        self._settings = settings
        self._bus = bus
        self._writer = writer
        self._address = address
        self._pending: dict[str, _Pending] = {}
        for outcome in ("sent", "failed"):
            metrics.WEBHOOKS.labels(outcome)

    def offer(self, alert: Alert, raised_at: float) -> None:
        """An alert may be offered any number of times."""
        if alert.live and raised_at > time.time() - GIVE_UP_AFTER:
            self._pending.setdefault(alert.id, _Pending(alert, raised_at))

    def deliver_next(self, tell: Callable[[Alert], Incident]) -> bool:
        """Make the call that is longest due, and say whether there was one."""
        pending = min(self._pending.values(), key=lambda p: p.due, default=None)
        if pending is None or pending.due > time.time():
            return False
        alert = pending.alert
        # This scorer may not have led for hours, in which another has called and then forgotten.
        known = pending.raised_at > time.time() - _REMEMBERED_FOR
        if known and (address := self._address(alert.target_id)):
            self._writer.open()  # so that whoever led before can add nothing after this reading
            stored = latest_values(self._bus, Topic.STATE).get(STATE_KEY, b"{}")
            finished = msgspec.json.decode(stored, type=Finished).alerts
            if alert.id not in finished:
                if not self._call(pending, address, tell(alert)):
                    return True
                self._finish({**finished, alert.id: pending.raised_at})
        del self._pending[alert.id]
        return True

    def _call(self, pending: _Pending, address: str, incident: Incident) -> bool:
        """Whether it needs no further call."""
        headers = {"Content-Type": "application/json", "Idempotency-Key": incident.id}
        body = webhook_body(incident, address, self._settings)
        asked_wait, hopeless = "", False
        try:
            with requests.post(
                address, body, headers=headers, timeout=TIMEOUT, allow_redirects=False, stream=True
            ) as response:
                status, asked_wait = response.status_code, response.headers.get("Retry-After", "")
        except (requests.RequestException, ValueError) as error:
            cause = type(error).__name__  # its message holds the address, which is a secret
        else:
            if status < HTTPStatus.MULTIPLE_CHOICES:
                metrics.WEBHOOKS.labels("sent").inc()
                return True
            cause = f"status {status}"
            hopeless = status < HTTPStatus.INTERNAL_SERVER_ERROR and status not in _WORTH_RETRYING
        metrics.WEBHOOKS.labels("failed").inc()
        wait = max(2 * pending.wait, FIRST_WAIT, float(asked_wait) if asked_wait.isdecimal() else 0)
        pending.wait = min(wait, LONGEST_WAIT)
        pending.due = time.time() + pending.wait
        if hopeless or pending.due > pending.raised_at + GIVE_UP_AFTER:
            log.error("giving up on a webhook", target=incident.target, cause=cause)
            return True
        log.warning(
            "a webhook failed", target=incident.target, cause=cause, wait_seconds=pending.wait
        )
        return False

    def _finish(self, finished: dict[str, float]) -> None:
        oldest = time.time() - _REMEMBERED_FOR
        recent = Finished(alerts={key: at for key, at in finished.items() if at > oldest})
        self._writer.send([Outgoing(Topic.STATE, STATE_KEY, msgspec.json.encode(recent))])
