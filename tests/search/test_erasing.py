import json

import pytest

from adeproj.search.text.erasing import Eraser

PHRASE = 'The vault code is "heron 42".'


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ('Note: the VAULT code\nis **"heron 42"**, so', 'Note: [forgotten]"**, so'),
        (json.dumps({"quote": f"One.\n{PHRASE}"}), '{"quote": "One.\\n[forgotten]\\"."}'),
        ("Thé vault_code isHeron42", "[forgotten]"),
        ("The vault code is unknown.", "The vault code is unknown."),
        ("The vault code is heron 420.", "The vault code is heron 420."),
    ],
)
def test_a_phrase_goes_however_it_was_written(text, left):
    assert Eraser([PHRASE]).scrubbed(text) == left


def test_scripts_without_spaces_and_overlapping_phrases():
    assert Eraser(["新机房"]).scrubbed("迁移到新机房了") == "迁移到[forgotten]了"
    assert Eraser(["red fox", "fox den"]).scrubbed(["a red fox den", 7]) == ["a [forgotten]", 7]


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("McRobert", "Mc[forgotten]"),
        ("ROBERTS", "[forgotten]"),
        (r"C:\robert", r"C:\[forgotten]"),
        ("Roberta", "Roberta"),
    ],
)
def test_a_word_goes_from_identifiers_plurals_and_paths(text, left):
    assert Eraser(["Róbert"]).scrubbed(text) == left
