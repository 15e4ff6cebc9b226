"""The parts of the alert stage: when to look, the store's copy of the alerts, and webhooks."""
