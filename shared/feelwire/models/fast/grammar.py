"""What stands in for a parser: closed classes of English words, as bits of a token's `kind`."""

from feelwire.text import HANDLE_WORD, LINK_WORD, NUMBER_WORD

STOP = 1 << 0  # ends a sentence
PAUSE = 1 << 1  # ends a clause
SYMBOL = 1 << 2  # no word at all: punctuation, an emoji or a link
HANDLE = 1 << 3
HASHTAG = 1 << 4
NUMBER = 1 << 5
NEGATOR = 1 << 6
CONTRAST = 1 << 7
CONJUNCTION = 1 << 8
SUBORDINATOR = 1 << 9
PREPOSITION = 1 << 10
WH_WORD = 1 << 11
DETERMINER = 1 << 12
SUBJECT = 1 << 13
AUXILIARY = 1 << 14
VERB = 1 << 15
ADVERB = 1 << 16
ADJECTIVE = 1 << 17
BECAUSE = 1 << 18
SO = 1 << 19
THAT = 1 << 20
INTERJECTION = 1 << 21
FEELING = 1 << 22  # may name an emotion
TARGET = 1 << 23
BLANK = 1 << 24  # holds a place while a batch is read, and is then dropped
UNFINISHED = 1 << 25  # a word of a hashtag, which shares its place with the next

_NEGATED_AUXILIARIES = (
    "isn't aren't wasn't weren't don't doesn't didn't can't couldn't won't wouldn't shouldn't "
    "hasn't haven't hadn't ain't n't cannot"
)
_CLASSES = {
    NEGATOR: "not no never nobody nothing none nowhere neither nor without hardly barely zero",
    NEGATOR | AUXILIARY: _NEGATED_AUXILIARIES + " " + _NEGATED_AUXILIARIES.replace("'", ""),
    CONTRAST | CONJUNCTION: "but however although though whereas unlike meanwhile except",
    CONJUNCTION: "and or & plus then yet",
    SUBORDINATOR: "if since while until unless as after before once than",
    SUBORDINATOR | BECAUSE: "because cause cos coz cuz bc bcs",
    SUBORDINATOR | SO: "so",
    SUBORDINATOR | THAT: "that",
    WH_WORD: "who whom whose what which when where why how whether",
    PREPOSITION: "about at by for from in into of on over to with without against towards upon",
    DETERMINER: "the a an this these those my your our their his her its ur some any every another",
    SUBJECT: "i we they he she it you u there i'm im i've i'd i'll we're we've they're they've "
    "he's she's it's you're you've that's there's",
    AUXILIARY: "am is are was were be been being has have had do does did can could will would "
    "should must may might",
    VERB: "get gets got make makes made take takes took give gives gave keep keeps kept go goes "
    "went lose lost see saw say says said find found leave left send sent tell told pay paid",
    ADVERB: "very too still just again always already now even only ever",
    ADJECTIVE: "good bad great best worst better worse new slow fast late rude",
    INTERJECTION: "hey hi dear oh ugh wow omg lol lmao haha wtf smh please pls rt yay well ok",
    SYMBOL | PAUSE: ", ; : - -- – — ( ) |",
    SYMBOL | STOP: f". .. ! !! ? ?? {LINK_WORD}",
    HANDLE: HANDLE_WORD,
    NUMBER: NUMBER_WORD,
}
_KINDS: dict[str, int] = {}
for _kind, _words in _CLASSES.items():
    for _word in _words.split():
        _KINDS[_word] = _KINDS.get(_word, 0) | _kind

_ENDINGS = {"ing": VERB, "ed": VERB, "ly": ADVERB} | dict.fromkeys(
    ("ful", "ess", "ous", "ive", "ble"), ADJECTIVE
)
_INSIDE_A_CLAUSE = frozenset("\"'`$£€%/*+=#@")


def kind_of(word: str) -> int:
    if word in _KINDS:
        return _KINDS[word]
    if not word[0].isalnum():
        return SYMBOL if word in _INSIDE_A_CLAUSE else SYMBOL | PAUSE
    return _ENDINGS.get(word[-3:]) or _ENDINGS.get(word[-2:], 0) if len(word) > 4 else 0
