"""How much of what each network is shown. Chosen on dev splits."""

from feelwire.training.accurate.batches import Naming
from feelwire.training.accurate.fitting import Stage

NAME = "accurate-2"

GUESSED_POSTS = 720_000
REWRITTEN = {"written": 750_000, "labelled": 450_000, "semeval": 380_000, "dong": 100_000}

TEACHERS = 2  # each labels its share of the corpus, so the student learns their mean
TEACHING = Stage(
    draws={
        "labelled": 100_000,
        "written": 80_000,
        "spliced": 12_000,
        "dong": 20_000,
        "semeval": 62_000,
        "messages": 15_000,
        "emotions": 6_000,
        "news": 6_000,
        "mams": 6_000,
        "laptops": 2_000,
        "prose": 8_000,
    },
    rate=2.5e-5,
    pieces_a_batch=3600,
    naming=Naming(hidden=True),
    evens_priors=True,
)
DISTILLING = Stage(
    draws={
        "guessed": 3_500_000,
        "rewritten": 4_300_000,
        "labelled": 450_000,
        "written": 450_000,
        "spliced": 100_000,
        "dong": 100_000,
        "semeval": 350_000,
        "messages": 100_000,
        "emotions": 40_000,
        "news": 70_000,
        "mams": 90_000,
        "laptops": 20_000,
        "prose": 80_000,
    },
    rate=3e-4,
    pieces_a_batch=12_000,
    naming=Naming(changed=0.5, twinned=0.5),
    temperature=2.0,
    twin_weight=5.0,
)
HIDDEN_UNITS = 1536  # of MiniLM's 1,536 in each feed-forward layer
SAMPLED_POSTS = 800

# How the trained heads become the served ones.
STANCE_SHARE = 0.0
POLARITY_SHIFT = (0.0, 0.0, 0.0)  # negative, neutral, positive
NO_EMOTION_SHIFT = 0.0
PRESENCE_SHIFT = (0.0, 0.0)  # cue, cause
TEMPERATURE = 1.0
