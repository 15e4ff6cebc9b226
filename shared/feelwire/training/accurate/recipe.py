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
        "taught": 126_000,
        "labelled": 47_000,
        "written": 37_000,
        "spliced": 12_000,
        "dong": 22_000,
        "semeval": 14_000,
        "messages": 8_000,
        "emotions": 3_000,
        "prose": 3_000,
    },
    rate=2e-4,
    pieces_a_batch=1500,
    renamed=0.35,
    twinned=0.08,
)
TAUGHT_POSTS = 68_000
GROUNDED_SHARE = 0.3  # of the final weights, which undoes some overfitting to the labels

# Added to the served heads' logits. Over half of our real labels are neutral, which is more than
# among posts addressed to a brand.
POLARITY_SHIFT = (0.9, 0.0, 0.5)  # negative, neutral, positive
NO_EMOTION_SHIFT = -0.7
PRESENCE_SHIFT = (0.25, 0.25)  # cue, cause
TEMPERATURE = 1.2
