"""The waits that X asks for between attempts."""

from feelwire_workers.sources.x.api import UnavailableError

_RATE_WINDOW = 15 * 60


class Backoff:
    """Make a new one after a success."""

    def __init__(self) -> None:
        self._network = self._http = self._limited = 0.0

    def after(self, error: UnavailableError, now: float) -> float:
        if error.status is None:
            self._network = min(self._network + 0.25, 16)
            return self._network
        if error.status == 429:
            self._limited = min(max(60, self._limited * 2), _RATE_WINDOW)
            return max(self._limited, min(error.reset_at + 1 - now, _RATE_WINDOW))
        # A stream that ends soon after its 200 counts too: X allows 50 connections in 15 minutes.
        self._http = min(max(5, self._http * 2), 320)
        return self._http
