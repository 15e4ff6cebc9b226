"""Settings for the embedding worker."""

from feelwire_workers.settings.section import Section


class LearningSettings(Section):
    pass
