"""Run these with LINEAR_SCHEMA set, to hold the product and the tests' outline to Linear's published schema."""

import pytest
from graphql import find_breaking_changes, parse, validate

from linear.api import documents
from linear.api.errors import Refused
from linear.api.shapes import Identity
from linear.client import Linear
from tests.support.fake_linear.schema import PUBLISHED, outline, schema

DOCUMENTS = {name: text for name, text in vars(documents).items() if name.isupper() and not name.startswith("_")}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_every_document_is_valid(name):
    assert validate(schema(), parse(DOCUMENTS[name])) == []


def test_a_wrong_field_fails(desk):
    with pytest.raises(Refused, match="Cannot query field 'nickname'"):
        Linear(desk.project.pk).read(documents.IDENTITY.replace("displayName", "nickname"), Identity)


if PUBLISHED:

    def test_the_outline_allows_nothing_that_linear_does_not():
        assert find_breaking_changes(outline(), schema()) == []
