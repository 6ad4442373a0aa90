from pathlib import Path

from tests.support.capabilities_page import page


def test_the_docs_say_what_the_product_reports():
    assert (Path(__file__).parents[2] / "docs/capabilities.md").read_text() == page(), "Run `make docs`."
