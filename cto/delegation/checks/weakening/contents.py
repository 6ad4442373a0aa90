"""Judging a test file by what it held before and holds now."""

import re
from pathlib import PurePosixPath

from cto.delegation.checks.weakening import growth, names, snapshots
from cto.delegation.checks.weakening.languages import BY_SUFFIX, RUST
from cto.delegation.checks.weakening.syntax import code_of, first_block_in

_RUST_TEST = re.compile(RUST.test.replace("^", "").encode())


def can_be_judged(path: str) -> bool:
    return PurePosixPath(path).suffix in (*BY_SUFFIX, *snapshots.SUFFIXES)


def edit_may_weaken(path: str, old: bytes, new: bytes) -> bool:
    suffix = PurePosixPath(path).suffix
    try:
        if suffix in snapshots.SUFFIXES:
            return not snapshots.only_grow(suffix, old.decode(), new.decode())
        language = BY_SUFFIX[suffix]
        return not growth.only_grows(language, language.parse(old), language.parse(new))
    except (ValueError, RecursionError):
        return True


def source_edit_may_weaken(old: bytes, new: bytes) -> bool:
    """Judge the tests that a Rust source file holds beside its code."""
    try:
        return bool(_RUST_TEST.search(old)) and not growth.tests_within_only_grow(RUST.parse(old), RUST.parse(new))
    except (ValueError, RecursionError):
        return True


def new_file_may_weaken(path: str, content: bytes) -> bool:
    """Whether it picks the tests that run, or patches another module as it is loaded."""
    if not (language := BY_SUFFIX.get(PurePosixPath(path).suffix)):
        return False
    try:
        root = language.parse(content)
        modules = names.modules_in(root)
        on_loading = (each for each in root.children if not first_block_in(each))
        return bool(re.search(language.picks_tests, code_of(root))) or any(
            names.patches(each, modules) for each in on_loading
        )
    except (ValueError, RecursionError):
        return bool(re.search(language.picks_tests, content.decode(errors="replace")))
