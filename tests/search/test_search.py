# ruff: noqa: RUF001
from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from adeproj.search import backlog, index, postings
from adeproj.search.models import Postings
from adeproj.search.query import Query, search
from adeproj.search.text import passages
from adeproj.search.text.snippets import snippet_of
from adeproj.search.text.terms import terms_in
from tests.search.lines import build, found, line

pytestmark = pytest.mark.django_db
shares_the_database = settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])


MATCHES = [
    ("deploying", "We deployed on a Friday."),
    ("CAFE creme", "Le café crème est offert."),
    ("cafe\u0301", "Le café crème est offert."),
    ("equipe", "Demandez à l’équipe."),
    ("9fceb02", "Reverted 9fceb02d0ae598e95dc970b74767f19372d61af8."),
    ("python", "It needs python3.12."),
    ("500 ms", "It waits 500ms."),
    ("tromso", "Lageret ligger i Tromsø."),
    ("STRASSE", "Das Büro liegt in der Straße."),
    ("istanbul", "Ofis İSTANBUL'da."),
    ("ΟΔΟΣ", "Η οδός είναι κλειστή."),
    ("елка", "Ёлка стоит в офисе."),
    ("مكتب", "مَكْتَب الشركة"),
    ("डेटाबेस", "हमारा डेटाबेस बड़ा है"),
    ("数据库", "我们决定把数据库迁移到新机房"),
    ("猫", "办公室里有一只猫在睡觉"),
    ("ﾃｽﾄ", "毎週テストを実行します"),
    ("배포", "금요일에는 배포를 하지 않습니다"),
    ("ฐานข้อมูล", "เราจะย้ายฐานข้อมูลวันศุกร์"),
    ("redis", "缓存用Redis实现"),
    ("retry limit", "Raise MAX_RETRY_LIMIT to five."),
    ("maxRetryLimit", "Raise MAX_RETRY_LIMIT to five."),
    ("http response", "The bug is in parseHTTPResponse."),
    ("login.py", "See src/auth/login.py for that."),
    ("src\\auth\\login.py", "See src/auth/login.py for that."),
    ("eng-142", "Blocked by ENG-142."),
    ("ENG-1420", "Blocked by ENG-1420 and ENG-14."),
    ("C++", "The solver is in C++."),
    ("c#", "The client is in C#."),
    ("v2.1.0", "Shipped in v2.1.0."),
    ("🚀", "Ship it 🚀"),
    ("to be or not", "To be, or not to be."),
]


@pytest.mark.parametrize(("query", "wanted"), MATCHES, ids=ascii)
def test_it_finds_any_script_and_identifier_first(query, wanted):
    build(
        wanted,
        *{text for _, text in MATCHES} - {wanted},
        "Shipped in v2.0.1.",
        "See src/login/auth.py",
        "Written in C.",
    )
    assert found(query)[0] == wanted


@shares_the_database
@given(st.text(), st.booleans())
def test_any_query_is_safe(text, typing):
    build("One line.")
    assert found(text, typing=typing) in ([], ["One line."])


@pytest.mark.parametrize(
    "text",
    ['" OR 1=1 --', "NEAR(a b)*", "%_\\", "31 February 0000", "in 9999", "Aprİl 3 auguſt", "9999-12-31", "x" * 9000],
)
def test_syntax_and_impossible_dates_are_only_words(text):
    build("One line.")
    assert found(text, typing=True) == []


def test_marks_and_single_digits_of_a_name_match_nothing():
    build("Use [masked] for 12 or 1 euros.")
    assert found("[masked] cart_v1", typing=True) == []


def test_an_empty_index_finds_nothing():
    build()
    assert found("anything in March", since=date.min, until=date.max) == []


def test_an_answer_is_found_by_the_words_of_its_question():
    talk = ["Which queue do we use for mail?", "RabbitMQ, since last spring.", "Thanks.", "Lunch is here.", "Coming."]
    build(*(line(text, conversation="a") for text in talk), line("Unrelated.", conversation="b"))
    assert set(found("mail queue")[:2]) == set(talk[:2])
    assert "Unrelated." not in found("mail queue")
    assert found("mail queue", with_neighbours=False) == talk[:1]


def test_the_newer_wins_a_tie_and_age_costs_nothing_else():
    build(line("Release on Thursday", 60), line("Release on Monday"), line("The release train leaves", -500_000))
    assert found("release")[:2] == ["Release on Thursday", "Release on Monday"]
    assert found("release train")[0] == "The release train leaves"


def test_a_named_author_or_date_counts_and_filters_are_exact():
    day = 24 * 60
    build(
        line("cache one", author="Reviewer"),
        line("cache two", 40 * day, author="builder"),
        line("cache three", 80 * day),
    )
    assert found("what did reviewer say about the cache")[0] == "cache one"
    assert found("cache in April")[0] == found("cache 11 April 2026")[0] == found("cache 2026-04")[0] == "cache two"
    assert found("cache", author="REVIEWER") == ["cache one"]
    assert found("cache", since=date(2026, 4, 11), until=date(2026, 4, 11)) == ["cache two"]
    assert found("cache", weights={"other": 1}) == []


@pytest.mark.parametrize("typed", ["dep", "deploy", "deploym", "deploymen", "staging deploymen"])
def test_an_unfinished_word_is_completed_while_typing(typed):
    build("The staging deployment failed.", "Nothing else.")
    assert found(typed, typing=True) == ["The staging deployment failed."]


def test_a_long_text_is_one_hit_at_its_best_passage():
    build(line("Filler about bells. " * 200 + "\n\nThe vault opens at nine.", key="long"))
    (hit,) = search("test", Query(text="bells vault", limit=10, weights={"line": 1})).hits
    assert hit.passage.text.endswith("The vault opens at nine.")


@given(st.text("ab .\n。", max_size=4000))
def test_passages_lose_nothing(text):
    pieces = passages.split(text * 5)
    assert "".join(pieces) == text * 5
    assert max(map(len, pieces)) <= passages.LONGEST


@shares_the_database
@given(st.lists(st.tuples(st.sampled_from("abcde"), st.lists(st.sampled_from(["red", "green", "blue"]), max_size=4))))
def test_updates_leave_what_a_rebuild_would(monkeypatch, steps):
    for module in (index, postings, backlog):
        monkeypatch.setattr(module, "BLOCK_SIZE", 3)
    monkeypatch.setattr(postings, "PAGE_SIZE", 2)
    monkeypatch.setattr(index, "POSTED_AT_ONCE", 10)  # so that some are left to the backlog
    build()
    standing = {}
    for minute, (key, words) in enumerate(steps):
        standing.pop(key, None)
        if words:
            standing[key] = line(" ".join(words), minute, key=key)
            index.put("test", [standing[key]])
        else:
            index.remove("test", "line", [key])
    backlog.catch_up("test")
    updated = found("red blue"), {bytes(term) for term in Postings.objects.values_list("term", flat=True)}
    build(*standing.values())
    assert updated == (found("red blue"), {bytes(term) for term in Postings.objects.values_list("term", flat=True)})


def test_a_snippet_marks_the_words_as_they_were_written():
    pieces = snippet_of(
        "Before. " * 100 + "The Café's DEPLOYED 数据库 <b>. " + "After. " * 100, terms_in("cafe deploy 数据")
    )
    assert "".join(piece.text for piece in pieces if piece.match) == "Café'sDEPLOYED数据"
    text = "".join(piece.text for piece in pieces)
    assert (len(text) <= 240, text[0], text[-1]) == (True, "…", "…")


def test_a_passage_from_the_far_future_does_not_hide_the_months_of_the_others():
    build(line("walrus one"), line("walrus two", 200_000), line("seal", 60 * 24 * 365 * 70))
    assert found("walrus in March")[0] == "walrus one"
