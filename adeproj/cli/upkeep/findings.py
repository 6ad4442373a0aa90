"""What `ade doctor` reports. It needs no Django, since a broken setting can keep Django from loading."""

import os
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

import click
import dj_database_url

from adeproj.core.text import shorten

COLOURS = {"ok": "green", "note": "yellow", "FAIL": "red"}
URL_ADVICE = "Check its form, and percent-encode any special character in its password."


@dataclass(frozen=True)
class Finding:
    state: Literal["ok", "note", "FAIL"]
    """FAIL is for what is needed, or was set up, and does not work. A runtime that nobody set up is a note."""
    subject: str
    text: str

    def show(self) -> None:
        click.echo(f"{click.style(self.state.ljust(4), fg=COLOURS[self.state])}  {self.subject:<13} {self.text}")


def set_aside_broken_database_url() -> Finding | None:
    """The settings would not load with it, and the other checks need them."""
    try:
        if url := os.environ.get("DATABASE_URL"):
            dj_database_url.parse(url)
    except ValueError:
        del os.environ["DATABASE_URL"]
        return Finding("FAIL", "Database", f"DATABASE_URL is not like postgresql://USER@HOST/NAME. {URL_ADVICE}")
    return None


def cause_of(error: Exception, variable: str) -> str:
    """A driver's words, unless it misread the URL in this variable: then they may quote a part of the password."""
    try:
        url = urlsplit(os.environ.get(variable, ""))
        misread = "@" in url.path + url.query + url.fragment
    except ValueError:
        misread = True
    if misread or isinstance(error, ValueError | TypeError):
        return f"{variable} may be malformed. {URL_ADVICE}"
    return f"{shorten(str(error), 300).rstrip('.')}."
