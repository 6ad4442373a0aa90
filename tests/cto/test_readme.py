from pathlib import Path

import pytest

from cto.scanning.readme import excerpt
from cto.scanning.scan import run_project_scan
from tests.support.repos import commit_files, git

MARKDOWN = """\
---
layout: home
---
<p align="center"><a href="https://example.com"><img src="logo.svg" alt="Logo"></a></p>
<!-- Keep the badges sorted. -->

# Till [![Build][badge]][ci]

[![PyPI](https://example.com/pypi.svg)](https://example.com)
[Docs](https://example.com) | [Chat](https://example.com)

## Contents
- [Install](#install)
- [Use](#use)

<p>Till <b>adds up</b> tea &amp; cake.</p>

## Install
```sh
pip install till
```
It needs [Python](https://example.com) and `git`.

[badge]: https://example.com/build.svg
[ci]: https://example.com
"""
RST = """\
====
Till
====

|build| |pypi|

.. image:: https://example.com/logo.svg
   :alt: Logo

.. contents::

.. Keep the badges sorted.

Till **adds up** tea & cake.

Install
=======

.. code-block:: sh

    pip install till

.. automodule:: till

It needs `Python <https://example.com>`_ and ``git``.

.. |build| image:: https://example.com/build.svg
   :target: https://example.com
.. |pypi| image:: https://example.com/pypi.svg
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize(("name", "text"), [("README.md", MARKDOWN), ("docs/readme.rst", RST)], ids=["md", "rst"])
def test_the_excerpt_is_the_prose(project, name, text, encoding):
    root = Path(project.root)
    git(root, "rm", "-q", "README.md")
    commit_files(root, {name: text.replace("\n", "\r\n" if "sig" in encoding else "\n").encode(encoding)})
    assert run_project_scan(project.pk).readme == "Till. Till adds up tea & cake. Install: It needs Python and git."


def test_a_translation_is_passed_over(project):
    commit_files(Path(project.root), {"README.de.md": "Ein Laden.", "README-zh.md": "商店"})
    assert run_project_scan(project.pk).readme == "Shop. A web shop for bicycle parts."


def test_front_matter_may_have_trailing_spaces():
    assert excerpt("--- \nlayout: home \n--- \nHello.", is_rst=False) == "Hello."


def test_a_readme_brings_in_no_other_file(tmp_path):
    (secret := tmp_path / "secret").write_text("SECRET")
    text = f"Hello.\n\n.. include:: {secret}\n\n.. raw:: html\n   :file: {secret}\n"
    assert excerpt(text, is_rst=True) == "Hello."


def test_markup_that_is_nested_too_deeply_gives_no_excerpt():
    assert excerpt("- " * 3000 + "Hello.", is_rst=True) == ""
