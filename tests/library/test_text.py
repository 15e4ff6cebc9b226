import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from feelwire.emoticons import WORDS, hide, label_of, polarity_of
from feelwire.text import link_spans, tokenize, words

POSTS = st.text(st.sampled_from(list("aAxD3 \n.,:;()/@#'’!-_<&é😡🏽\u200d𝐬")) | st.characters())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Didn’t LOVE it", "didn't love it"),
        ("@ann_1's #Sooooo good!!!!", "<user> soo good !!"),
        ("𝐛𝐚𝐝 ｃａｆé", "bad cafe"),
        ("see https://t.co/x, pexo.com or jo@pexo.org", "see <link> <link> or <link>"),
        ("awww.so cute.Really", "aww . so cute . really"),
        ("£1,200.50 at 8:30", "£ <number> at <number>"),
        ("late:( fine :-))) <3", "late :( fine :-)) <3"),
        ("Pexo😡👍🏽❤️", "pexo 😡 👍 ❤"),
        ("(&quot;ok&quot;) &amp; so…", '( " ok " ) & so ..'),
    ],
)
def test_words_take_their_normal_forms(text, expected):
    assert words(text) == expected.split()


@settings(max_examples=300, derandomize=True, deadline=None)
@given(POSTS)
def test_tokens_are_in_order_and_do_not_depend_on_other_pieces(text):
    tokens = tokenize(text)
    edges = [edge for token in tokens for edge in token[1:]]
    assert edges == sorted(edges)
    assert all(token.start < token.end and len(token.word.split()) == 1 for token in tokens)
    assert [token.word for token in tokens] == words(text)
    assert words(text) == [word for piece in text.split() for word in words(piece)]


@pytest.mark.timeout(60)  # a quadratic search would take hours
@pytest.mark.parametrize(
    "unit", ["a", "a.", "a-", "a@", "1,", "a'", ":D", "-_", "\u0301", "😡\u200d"]
)
def test_hostile_text_is_read_to_its_end(unit):
    text = unit * 50_000 + "é pexo.com"
    assert tokenize(text)[-1] == ("<link>", len(text) - 8, len(text))
    assert link_spans(text)[-1] == (len(text) - 8, len(text))


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("made it :)", "positive"),
        ("made it:)))", "positive"),
        ("thanks ❤️👍🏿", "positive"),
        ("missed it :'( https://t.co/x", "negative"),
        ("again😡😡", "negative"),
        ("hmm :/", "negative"),
        ("won :) but hurt :(", None),
        ("read https://pexo.com/:D", None),
        ("Status:Delayed (gate 4): see 1<30", None),
        ("what 😂🙃", None),
        ("", None),
    ],
)
def test_a_post_is_labelled_by_its_emoticons(text, label):
    assert label_of(text) == label


def test_every_emoticon_is_one_word_and_can_be_hidden():
    assert all(polarity_of(word) for word in WORDS)
    assert hide(words("so :-(( very ☹️ late 😂")) == ["so", "very", "late", "😂"]
    assert (
        label_of(" ".join(word for word in WORDS if polarity_of(word) == "negative")) == "negative"
    )
