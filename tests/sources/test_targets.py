import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from feelwire.analyzer import check_matches
from feelwire.errors import InvalidInputError
from feelwire.targets import Matcher, Target


def found(target, text):
    return [text[a:b] for match in Matcher([target]).find(text) for a, b in match.mentions]


@pytest.mark.parametrize(
    ("name", "text", "mentions"),
    [
        ("Acme", "ACME, then acme", ["ACME", "acme"]),
        ("Acme", "ask @Acme or #acme’s shop", ["Acme", "acme"]),
        ("Acme", "Acme'll do; 'Acme' won't", ["Acme", "Acme"]),
        ("Acme", "🎈🎈Acme🎈", ["Acme"]),
        ("Acme", "Acme™ and Acme®", ["Acme", "Acme"]),
        ("Acme", "so… 𝐀𝐜𝐦𝐞 and Ａｃｍｅ", ["𝐀𝐜𝐦𝐞", "Ａｃｍｅ"]),
        ("Acme", "anti-Acme, Acme/Globex, Acme.Then", ["Acme"] * 3),
        ("Acme", "half \ud83d Acme", ["Acme"]),
        ("Acme", "Acmes Pacme acme_fan Acme2 O'Acme", []),
        ("Acme", "http://t.example/acme acme.com www.acme.de acme@mail.example", []),
        ("Acme", "@acme.bsky.social and @Acme.com.", ["acme", "Acme"]),
        ("Acme", "@fan.acme.com @acme.fan.bsky.social kim@acme.com", []),
        ("Don", "I don't know", []),
        ("Acme Air", "acme\n  AIR", ["acme\n  AIR"]),
        ("Acme Air", "#AcmeAir @acme_air acmeair", ["AcmeAir", "acme_air"]),
        ("Café", "cafe\u0301 CAFE", ["cafe\u0301", "CAFE"]),
        ("Strauß", "ﬁne STRAUSS", ["STRAUSS"]),
        ("Joe's", "Joe’s, #Joes", ["Joe’s", "Joes"]),
        ("C++", "C++ beats #c", ["C++"]),
        ("AT&T", "at&t #ATT", ["at&t", "ATT"]),
        ("Stays.com", "Stays.com, not stays.com/deal", ["Stays.com"]),
        ("@acme", "acme @Acme", ["@Acme"]),
        ("a.*b", "axxb a.*b", ["a.*b"]),
        ("Q&B", "Q&amp;B, Q&B, #QB #QampB", ["Q&amp;B", "Q&B", "QB"]),
        ("Ørbo Łódź", "Orbo Lodz #ørbołódź #OrboLodz", ["Orbo Lodz", "ørbołódź", "OrboLodz"]),
        ("Orbo", "ØRBO´s Or\xadbo", ["ØRBO", "Or\xadbo"]),
        ("Joe's Go-Go", "Joe´s Go\u2011Go", ["Joe´s Go\u2011Go"]),
        ("\u200eAcme Air®\u200b", "Acme Air #AcmeAir", ["Acme Air", "AcmeAir"]),
        ("#AcmeFail", "#late#AcmeFail #AcmeFails", ["#AcmeFail"]),
        ("@acme", "thanks@acme but not kim@acme.com", ["@acme"]),
        ("梅花", "我的梅花手机, #梅花手机#, my梅花P60", ["梅花"] * 3),
        ("Acme", "我的Acme手机 Acmeの店 Acme는 ชอบAcmeมาก 的Acmes 的Pacme", ["Acme"] * 4),
        ("梅花5", "梅花5很好 梅花50", ["梅花5"]),
        ("ウメハ", "新しいウメハのｳﾒﾊ店 ウメバ ウメパ", ["ウメハ", "ｳﾒﾊ"]),
        ("자두", "자두는 my자두 자두ㅠㅠ 자둔 왕자두", ["자두"] * 3),
        ("บ๊วยดี", "ชอบบ๊วยดีมาก", ["บ๊วยดี"]),
        ("บ๊วยด", "บ๊วยดี บ๊วยดา", []),
        ("Acme", "买了‘Acme’手机", ["Acme"]),
        ("Plum-Pop", "Plum Pop, plumpop, Plum–Pop, Plum-Pops", ["Plum Pop", "plumpop", "Plum–Pop"]),
        ("Plum Pop", "Plum-Pop PlumPop", []),
        ("Dr. Plum", "Dr Plum, DrPlum", ["Dr Plum"]),
        ("Kim & Plum’s", "kim&amp;plums, Kim & Plums, Kim", ["kim&amp;plums", "Kim & Plums"]),
        ("Q&B", "Q & B, Q &amp; B, QB", ["Q & B", "Q &amp; B"]),
        ("A's", "as good as the A's", ["A's"]),
        ("Co-op", "a coop", []),
        ("@plum-pop", "@plumpop @plum pop", []),
    ],
)
def test_mentions(name, text, mentions):
    assert found(name, text) == mentions


def test_aliases_and_tags():
    target = Target(
        "Acme", aliases=("Acme Air",), handles=("@AA_Help",), hashtags=("FlyAA",), cashtags=("AA",)
    )
    text = "Acme Air @aa_help #flyaa $aa; AA_Help flyaa aa"
    assert found(target, text) == ["Acme Air", "@aa_help", "#flyaa", "$aa"]


def test_an_excluding_phrase_cancels_its_mention_and_an_excluding_word_the_post():
    target = Target("Plum", exclude=("plum jam", "recipe"))
    assert found(target, "plum jam on my Plum") == ["Plum"]
    assert found(target, "a #recipe on my Plum") == []
    assert found(target, "recipes on my Plum") == ["Plum"]


def test_an_escaped_ampersand_keeps_capitals_and_exclusions():
    target = Target("Q&B", exclude=("Q&B jam",), case_sensitive=True)
    assert found(target, "Q&amp;B jam, q&amp;b, Q&amp;B") == ["Q&amp;B"]


def test_punctuation_left_out_keeps_capitals_and_exclusions():
    target = Target("Plum\u2011Pop’s", exclude=("Plum-Pop's Arena",), case_sensitive=True)
    assert found(target, "Plum Pops Arena, plum pops, PlumPops") == ["PlumPops"]


def test_an_excluding_phrase_cancels_a_mention_in_text_without_spaces():
    assert Matcher([Target("梅花", exclude="梅花鹿")]).find("梅花鹿和梅花")[0].mentions == ((4, 6),)


def test_ids_stay_as_they_were_stored():
    names = ["Ørbo Łódź", "Acme®", "Joe´s", "Go\u2011Go"]
    assert [Target(n).stable_id for n in names] == ["ørbo łodz", "acme®", "joe s", "go\u2010go"]


def test_case_sensitivity_spares_tags():
    target = Target("Next", case_sensitive=True)
    assert found(target, "next week at Next, NEXT, #next") == ["Next", "next"]


def test_names_ids_and_order():
    matcher = Matcher([Target("New Name", id="old"), " ACME ", "acme"])
    matches = matcher.find("acme and new name")
    assert [(m.target, m.target_id) for m in matches] == [("New Name", "old"), (" ACME ", "acme")]
    assert Matcher([]).find("anything") == ()


@pytest.mark.parametrize("name", ["", "  ", "#", "x" * 201, "Caf\udce9"])
def test_unusable_names_are_refused(name):
    with pytest.raises(InvalidInputError):
        Matcher([name])


WORDS = st.text("abAB", min_size=1, max_size=2)
NAMES = st.lists(WORDS, min_size=1, max_size=2).map(" ".join)
NOISE = st.sampled_from([*" \n\t,.@#'’_-/", "  ", "\u0301", "…", "ß", "😀", "™", ".com", "𝐚", "¨"])
NOISE |= st.sampled_from("´\xadø梅バ자둔้")
TEXTS = st.lists(WORDS | NOISE | st.characters(), max_size=25).map("".join)
TARGETS = st.builds(
    Target,
    NAMES,
    aliases=st.lists(NAMES, max_size=2).map(tuple),
    exclude=st.lists(NAMES, max_size=1).map(tuple),
    case_sensitive=st.booleans(),
)


@given(st.lists(TARGETS, max_size=5, unique_by=lambda target: target.stable_id), TEXTS)
def test_targets_match_independently_with_usable_spans(targets, text):
    matches = Matcher(targets).find(text)
    check_matches(text, matches)
    assert matches == tuple(match for target in targets for match in Matcher([target]).find(text))


@given(WORDS, st.lists(WORDS | st.sampled_from([" ", "  ", ",", "\n", "!"])).map("".join))
def test_plain_text_matches_as_a_regular_expression_does(name, text):
    spans = [span for match in Matcher([name]).find(text) for span in match.mentions]
    assert spans == [hit.span() for hit in re.finditer(rf"(?i)\b{name}\b", text)]


@given(TEXTS, TEXTS)
def test_offsets_hold_whatever_stands_around(before, after):
    matches = Matcher(["Zed Co"]).find(f"{before} ( ZED\u00a0 co ) {after}")
    assert (len(before) + 3, len(before) + 10) in matches[0].mentions
