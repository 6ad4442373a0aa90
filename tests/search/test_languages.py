# ruff: noqa: RUF001
import pytest

from adeproj.search import index
from adeproj.search.models import Postings
from adeproj.search.query import Query, search
from adeproj.search.text import languages
from adeproj.search.text.snippets import snippet_of
from tests.search.lines import build, found, line

pytestmark = pytest.mark.django_db
INFLECTED = [
    ("Rechnung", "Die Rechnungen gehen montags raus", "Rechnungen"),
    ("Häuser", "Das Haus am See wird nicht verkauft", "Haus"),
    ("миграция", "Миграцию переносим на пятницу", "Миграцию"),
    ("enviar", "Las facturas se envían el último viernes de cada mes", "envían"),
    ("cheval", "Les chevaux ne sont pas admis dans le bureau", "chevaux"),
    ("ordine", "Gli ordini annullati vengono rimborsati entro cinque giorni", "ordini"),
    ("wachtwoord", "Wachtwoorden moeten minstens twaalf tekens lang zijn", "Wachtwoorden"),
    ("lasku", "Laskut lähetetään maanantaisin", "Laskut"),
    ("fatura", "Faturaları pazartesi gönderiyoruz", "Faturaları"),
    ("faktura", "Faktury wysyłamy w poniedziałki", "Faktury"),
]


@pytest.mark.parametrize(("query", "text", "word"), INFLECTED)
def test_one_form_of_a_word_finds_and_marks_another(query, text, word):
    build(*(each for _, each, _ in INFLECTED))
    result = search("test", Query(text=query, limit=1, weights={"line": 1}))
    assert [hit.passage.text for hit in result.hits] == [text]
    assert [piece.text for piece in snippet_of(text, result.terms) if piece.match] == [word]


def test_another_languages_rules_do_not_apply_to_english():
    build("The corner office is free on Mondays.", INFLECTED[0][1])
    assert found("corn") == []


def test_each_stemmed_language_has_a_stemmer():
    assert all(languages.language_in(languages.stem_of("words", each)) == each for each in languages.STEMMED)


def test_a_removed_passage_leaves_no_stem_even_if_its_language_would_now_be_guessed_otherwise(monkeypatch):
    build(text := INFLECTED[0][1])
    monkeypatch.setattr(index, "language_of", lambda text: "nl")
    index.remove("test", "line", [line(text).key])
    assert not Postings.objects.exists()
