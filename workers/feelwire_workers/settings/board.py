"""Settings for the board and alerts."""

from feelwire_workers.settings.section import Section


class BoardSettings(Section):
    pass


class AlertSettings(Section):
    pass
