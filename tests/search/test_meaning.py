"""Search and recall with the real embedding model."""

import shutil

import pytest

from adeproj.search import index, rebuilding
from adeproj.search.meaning import matrix, vectors
from adeproj.search.meaning.loading import loader
from adeproj.search.models import Index, Passage
from adeproj.search.query import Query
from adeproj.search.recall.choosing import recall
from adeproj.search.recall.lead_ins import lead_in_of, lead_ins
from tests.search.lines import build, embed_all, found, line
from tests.support.embedding import FOLDER

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("by_meaning")]
STATEMENT = "We keep everything in Postgres, since Mongo gave us nothing."
QUESTION = "Which database do we use?"
OTHERS = ["Lunch is at noon.", "The logo is teal now.", "Parking is free on weekends."]


def recalled(text, **options):
    wanted = Query(text=text, limit=20, weights={"line": 1})
    return {
        each.passage.text: [row.text for row in each.around] for each in recall("test", wanted, **options).recollections
    }


def said(*texts, conversation="chat", start=0):
    return [line(text, start + minutes, conversation=conversation) for minutes, text in enumerate(texts)]


def test_other_words_find_a_passage_once_it_has_its_vector():
    build(STATEMENT, *OTHERS)
    assert (found(QUESTION), vectors.pending_in("test")) == ([], 4)
    embed_all()
    assert (found(QUESTION), vectors.pending_in("test")) == ([STATEMENT], 0)
    assert list(recalled(QUESTION)) == [STATEMENT]


def test_a_passage_with_no_vector_yet_is_found_and_recalled_by_its_words():
    build(*OTHERS)
    embed_all()
    index.put("test", [line(STATEMENT)])
    assert (found("Mongo"), vectors.pending_in("test")) == ([STATEMENT], 1)
    assert list(recalled("Why Postgres and not Mongo?")) == [STATEMENT]


def test_a_removed_passage_takes_its_vector_along_and_is_no_longer_found():
    build(STATEMENT, *OTHERS)
    embed_all()
    assert found(QUESTION) == [STATEMENT]
    index.remove("test", "line", [STATEMENT])
    assert (found(QUESTION), Passage.objects.exclude(vector=b"").count()) == ([], 3)


def test_vectors_across_blocks_and_gaps_stay_with_their_passages(monkeypatch):
    monkeypatch.setattr(matrix, "BLOCK_ROWS", 4)
    monkeypatch.setattr(vectors, "AT_ONCE", 3)
    fillers = [f"Parcel {number} was delivered." for number in range(10)]
    build(*fillers)
    index.remove("test", "line", fillers[3:9])
    embed_all()
    assert found(QUESTION) == []
    index.put("test", [line(each) for each in (*OTHERS, STATEMENT)])
    embed_all()
    assert found(QUESTION) == [STATEMENT]


def test_another_model_makes_all_vectors_anew_and_words_serve_meanwhile(settings, tmp_path):
    build(STATEMENT, *OTHERS)
    embed_all()
    other = shutil.copytree(FOLDER, tmp_path / "other")
    with (other / "onnx/model_quantized.onnx").open("ab") as file:
        file.write(b"\x32\x02v2")  # the model's description, in ONNX's format
    settings.EMBEDDING_MODEL = str(other)
    assert (found(QUESTION), found("Mongo"), vectors.pending_in("test")) == ([], [STATEMENT], 4)
    embed_all()
    assert (found(QUESTION), vectors.pending_in("test")) == ([STATEMENT], 0)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (None, "There is no folder"),
        ({}, "needs the files tokenizer.json and onnx/model.onnx"),
        ({"model.onnx": "cut short", "tokenizer.json": (FOLDER / "tokenizer.json")}, "model.onnx"),
    ],
)
def test_a_model_that_cannot_be_loaded_is_named_and_nothing_waits_for_it(settings, tmp_path, files, cause):
    settings.EMBEDDING_MODEL = str(tmp_path / "absent" if files is None else tmp_path)
    for name, content in (files or {}).items():
        (tmp_path / name).write_text(content if isinstance(content, str) else content.read_text())
    build(STATEMENT)
    embed_all()
    assert (found("Mongo"), vectors.pending_in("test")) == ([STATEMENT], 0)
    assert (loader().status().state, cause in loader().status().message) == ("unavailable", True)


def test_an_index_in_an_old_format_is_built_anew_by_the_sweep(monkeypatch):
    build("Old.")
    Index.objects.filter(scope="test").update(format=2)
    monkeypatch.setitem(rebuilding.BUILDERS, "test", lambda key: build(STATEMENT))
    rebuilding.sweep()
    assert found("Mongo") == [STATEMENT]


@pytest.mark.parametrize("message", ["Who painted the Night Watch?", "Happy new year, everyone!", "Why do owls hoot?"])
def test_nothing_is_recalled_for_an_unrelated_message(message):
    build(STATEMENT, "The firewall has had new rules since last year.", *OTHERS)
    embed_all()
    assert recalled(message) == {}


def test_a_language_that_the_model_lacks_does_not_make_all_its_passages_close():
    things = ("Rechnungen", "Bestellungen", "Lieferungen", "Mahnungen", "Gutschriften")
    states = ("werden jeden Montag geprüft", "dürfen nicht gelöscht werden", "müssen noch freigegeben werden")
    build(*(f"Die {thing} {state}." for thing in things for state in states))
    embed_all()
    assert recalled("Wie wird das Wetter am Wochenende in den Bergen?") == {}
    assert "Die Mahnungen werden jeden Montag geprüft." in recalled("Wann wird eine Mahnung geprüft?")


def test_the_one_answer_stands_out_from_many_routine_lines_on_its_topic():
    verbs = ("Fix", "Update", "Document", "Clean up", "Test", "Speed up")
    nouns = ("settings", "connection", "migration", "queries", "backup script", "schema", "driver")
    build(*(f"{verb} the database {noun}" for verb in verbs for noun in nouns), STATEMENT)
    embed_all()
    assert STATEMENT in recalled(QUESTION)


def test_a_later_change_in_other_words_comes_with_what_it_overrules():
    first, change = "The newsletter goes out through Mailchimp.", "We cancelled Mailchimp and moved to Brevo."
    build(line(first), *OTHERS, line(change, 5000))
    embed_all()
    assert recalled("How does the newsletter go out?").keys() == {first, change}


def test_a_later_change_is_looked_for_by_words_too(settings):
    settings.EMBEDDING_MODEL = "off"
    first, change = "The newsletter uses Mailchimp Transactional.", "Mailchimp Transactional is cancelled."
    build(line(first), *OTHERS, line(change, 5000))
    assert recalled("What about the newsletter?").keys() == {first, change}


def test_a_proposal_comes_with_its_refusal_and_not_with_another_days_talk():
    proposal, refusal = "I could drop the customers table and load it again.", "No. Never do that."
    build(*said("Lunch is at noon.", start=-500), *said(proposal, refusal))
    embed_all()
    around = recalled("Can the customers table be dropped?")
    assert around[proposal] == [refusal]


def test_a_briefing_has_the_whole_exchange_in_which_a_rule_emerged():
    turns = ["The export rounds prices wrongly.", "I will round half up.", "Not that.", "Half down, then?", "Yes."]
    build(*said(*turns), *said(*OTHERS, conversation="other"))
    embed_all()
    around = recalled("Fix how the export rounds prices.", whole_exchanges=1)
    assert {text for first, rest in around.items() for text in (first, *rest)} == set(turns)


@pytest.mark.parametrize(
    ("earlier", "piece", "lead_in"),
    [
        ("# Data\n\nAllowed:\n\n- a\n\nForbidden:\n\n- b\n", "- make reseed\n", "# Data\nForbidden:"),
        ("Forbidden:\n\n", "- make reseed\n", "Forbidden:"),
        ("Forbidden:\r\n\r\n1. b\r\n", "2. make reseed\r\n", "Forbidden:"),
        ("| Host | Port |\n|---|---|\n| a | 1 |\n", "| b | 2 |\n", "| Host | Port |"),
        ("Never run this:\n```sh\n# reseed\n", "make reseed\n```", "Never run this:"),
        ("Forbidden:\n\n- b\n\n", "The rest is fine.", ""),
    ],
)
def test_a_piece_of_a_long_text_is_told_what_it_stands_under(earlier, piece, lead_in):
    assert lead_in_of(earlier, piece) == lead_in


def test_the_lead_in_is_read_from_the_earlier_pieces_of_the_same_document():
    build("Allowed:", "Forbidden:\n\n" + "".join(f"- Running script number {number}\n" for number in range(90)))
    passages = list(Passage.objects.order_by("number"))
    assert lead_ins(passages) == {2: "Forbidden:", 3: "Forbidden:"}


@pytest.mark.parametrize("message", ["Do we support Safari?", "We support Safari."])
def test_a_denial_in_the_messages_own_words_is_recalled(message):
    build("We do not support Safari.", "Do we support Safari?", *OTHERS)
    embed_all()
    assert list(recalled(message)) == ["We do not support Safari."]


def test_a_later_change_that_has_no_vector_yet_is_looked_for_by_its_words():
    first, change = "The newsletter uses Mailchimp Transactional.", "Mailchimp Transactional is cancelled."
    build(line(first), *OTHERS)
    embed_all()
    index.put("test", [line(change, 5000)])
    assert recalled("What about the newsletter?").keys() == {first, change}
