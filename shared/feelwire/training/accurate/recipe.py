"""How much of what each network is shown. Chosen on dev splits, for about two CPU hours."""

from feelwire.training.accurate.fitting import Stage

NAME = "accurate-1"

TEACHING = Stage(
    "teacher",
    draws={
        "labelled": 20_000,
        "written": 10_000,
        "dong": 8_000,
        "semeval": 5_000,
        "messages": 2_000,
        "emotions": 1_200,
        "news": 700,
        "mams": 700,
        "prose": 400,
    },
    rate=4e-5,
    pieces_a_batch=900,
    renamed=0.4,
)
GROUNDING = Stage(
    "grounding",
    draws={
        "labelled": 26_000,
        "written": 14_000,
        "spliced": 8_000,
        "dong": 8_000,
        "semeval": 12_000,
        "messages": 12_000,
        "emotions": 4_000,
        "news": 3_000,
        "mams": 3_000,
        "laptops": 1_400,
        "prose": 4_000,
    },
    rate=1.5e-4,
    pieces_a_batch=1500,
    renamed=0.5,
)
DISTILLING = Stage(
    "distilling",
    draws={
        "taught": 150_000,
        "labelled": 26_000,
        "written": 18_000,
        "spliced": 10_000,
        "dong": 11_000,
        "semeval": 9_000,
        "messages": 3_000,
        "emotions": 2_000,
        "prose": 3_000,
    },
    rate=2e-4,
    pieces_a_batch=1500,
    renamed=0.35,
    twinned=0.12,
)

# Added to the served heads' logits.
POLARITY_SHIFT = (0.0, 0.0, 0.0)  # negative, neutral, positive
NO_EMOTION_SHIFT = 0.0
PRESENCE_SHIFT = (0.0, 0.0)  # cue, cause
TEMPERATURE = 1.0
