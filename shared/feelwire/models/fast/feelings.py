"""The emotion lexicon: synonym sets, and the uses of their words that state no feeling."""

import re

from feelwire.records import Emotion

_SETS: dict[Emotion, str] = {
    "anger": """anger angered angers angrier angry aggravated aggravating annoy annoyance annoyed
        annoying annoys cross enraged exasperated exasperating exasperation fed ffs frustrate
        frustrated frustrates frustrating frustration fuming furious fury grr incensed indignant
        indignation infuriated infuriates infuriating irate irked irritated irritates irritating
        irritation livid mad maddening miffed outrage outraged peeved pissed pisses pissing rage
        raging resent resented resentful resentment seething sick tired ugh vexed wtf hate hated
        hates hating hatred""",
    "disgust": """abhor appalled appalling contempt cringe despise despised detest disdain
        disgruntled disgruntlement disgust disgusted disgusting disgusts dislike disliked dislikes
        distaste ew eww gross loathe loathed loathing nauseated nauseating repelled repulsed
        repulsive revolted revolting revulsion sickened sickening sickens stand yuck""",
    "fear": """afraid agitated agitation alarm alarmed alarming anxiety anxious apprehension
        apprehensive concern concerned concerning creeped dismay dismayed disquiet dread dreading
        fear feared fearful fears freaked fright frightened frightening frightens horrified horror
        nervous panic panicked panicking perturbed petrified scared scares scary spooked stressed
        terrified terrifies terrifying terror uneasy unnerved unsettling wary worried worries worry
        worrying""",
    "sadness": """anguish anguished ashamed bummed bummer crestfallen crushed dejected dejection
        depressed depressing desolate despair despondency despondent devastated disappoint
        disappointed disappointing disappointment disappoints disconsolate disheartened
        disheartening distraught distressed downcast embarrassed embarrassment glum grief grieving
        gutted heartbreak heartbreaking heartbroken humiliated inconsolable let miserable misery
        miss mortified pity regret regrets regretting sad saddened saddens sadly sadness shame sigh
        sorrow sorrowful unhappy unhappiness unimpressed upset upsets upsetting""",
    "joy": """admiration admire adore adored amused amusement appreciate appreciated cheers chuffed
        congrats congratulations delight delighted ecstatic elated elation enjoy enjoyed enjoying
        enjoys euphoric excited excitement exciting exhilarated exhilaration favorite favourite
        forward glad glee gleeful grateful gratified gratitude happier happiest happiness happy
        hyped impressed joy joyful jubilant kudos like liked love loved loves lovin loving luv
        obsessed overjoyed pleased pleasure proud pumped relieved satisfied stoked thank thankful
        thanks thankyou thanx thrilled thx wait yay""",
    "surprise": """amazed amazement astonished astonishing astonishment astounded baffled believe
        bewildered bewilderment blown dumbfounded flabbergasted floored gobsmacked nonplussed
        perplexed puzzled puzzlement shock shocked speechless startled stunned surprise surprised
        surprises surprising whoa wow""",
}
CUES = {word: emotion for emotion, words in _SETS.items() for word in words.split()}


def _by_word(rules: dict[str, str], template: str) -> dict[str, re.Pattern[str]]:
    return {
        word: re.compile(template.format(pattern.replace("'", "['’]?")), re.IGNORECASE)
        for words, pattern in rules.items()
        for word in words.split()
    }


_BEFORE, _AFTER = r"\b(?:{})\s+\Z", r"[\s-]*(?:{})\b"

NEEDS_BEFORE = _by_word(
    {"wait stand believe": "can't|cannot", "forward": "look(?:s|ing)?"}, _BEFORE
)
NEEDS_AFTER = _by_word(
    {
        "fed": "up",
        "let": "(?:me |us )?down",
        "sick tired": "(?:and tired )?of",
        "blown": "away",
        "thank": "you|u|god|goodness|",
        "pissed pisses pissing": "(?:me )?off|",
        "freaked creeped": "out|",
    },
    _AFTER,
)
"""The rest of a cue of several words."""

ONLY_AFTER = _by_word(
    {
        "like": "i|we|really|still|do|don't|not",
        "miss": "i|we|really|will|gonna|already",
        "cross": "am|i'm|was|were|so|very|really|quite|bit|be|feel|felt|get|got",
        "crushed": "am|i'm|so|feel|felt",
        "alarm": "with|in|of|some|great",
    },
    _BEFORE,
)

NEVER_BEFORE = _by_word(
    {
        "happy": r"(?:\d\w* |belated |early )?(?:b(?:irth|-)?day|anniversary|new year|holidays?"
        r"|christmas|xmas|easter|halloween|thanksgiving|diwali|hanukkah|eid|weekend|hours?|meals?"
        r"|endings?|\w+day|(?:\S+ ){1,2}day)|to (?:help|assist)",
        "upset": "stomach|tummy|win|victory",
        "sad": "to (?:say|report)",
        "mad": "about you|men|max|dash|rush",
        "love": "letters?|songs?|story|stories|life|island|affair|triangle",
        "loved": "ones?",
        "hate": "to (?:say|admit|break|ask|bother)|speech|crimes?|mail",
        "gross": "profits?|margins?|income|revenue|domestic|weight|pay|sales",
        "surprise": "party|gift|album|visit|guest",
        "shock": "absorbers?|waves?",
        "panic": "button|room|buying",
        "horror": "movies?|films?|games?|story|stories|genre",
        "terror": "attacks?|groups?|plots?|suspects?",
        "thanks": "in advance",
        "concerning": "the|my|your|our|a",
        "pleased": "to meet",
    },
    _AFTER,
)

NEVER_AFTER = _by_word(
    {
        "concerned": r"as far as (?:\S+\s+){1,3}(?:is|are|am)|as far as i'm|all|those",
        "thanks": "no|vote of",
        "love": "make|making|for the",
        "rage": "road|all the",
        "pleasure": "my|business or",
        "worries worry": "no|don't|to",
    },
    _BEFORE,
)

APOLOGY = re.compile(
    r"\bi(?:['’ ]{0,2}m| am) afraid\b(?! (?:of|to|for)\b)"
    r"(?![^.!?]{0,60}(?:\b(?:will|would|might|may|could|going to|gonna)|['’]ll)\b)",
    re.IGNORECASE,
)
"""Being afraid of nothing that may yet happen: "I'm afraid that we are closed"."""
