"""identity.yaml."""

import re
from pathlib import Path

import pydantic_core
import yaml

from adeproj.core.errors import Conflict, InvalidArgument
from adeproj.core.text import storable
from adeproj.core.wire import Json
from adeproj.projects.git import GitError, git
from adeproj.search.text.erasing import ERASED
from cto.identity.schema import KEPT_BY_SERVER, NESTED, NOT_PROSE, Identity
from cto.identity.services import OPENING_STEP, identity_of, update_identity
from cto.memory.forgetting.phrases import ForgottenWords
from cto.models import Seat
from cto.seats import IDENTITY_FILE


def render(seat: Seat) -> str:
    return yaml.safe_dump(identity_of(seat).dump(), sort_keys=False, allow_unicode=True)


def adopt(seat: Seat, base: str, edited: str) -> None:
    """Only what the edit changed is applied, so a change made on the page meanwhile stays."""
    try:
        patch = _changes(seat, base, edited)
    except InvalidArgument as refusal:
        raise InvalidArgument(f"{_line_of(str(refusal), edited)}{refusal}") from None
    if base and patch:
        _check_not_older(seat, edited)
    # A file that git tracks may be checked out from before something was forgotten.
    patch = ForgottenWords(seat).scrubbed(patch, sparing=NOT_PROSE)
    if not base:  # a folder from elsewhere brings its finished setup, but the thread here is new
        state = Identity.parse({"onboardingState": _parse(edited).get("onboardingState")}).onboarding_state
        state.completed_steps = [step for step in state.completed_steps if step != OPENING_STEP]
        patch["onboardingState"] = state.dump()
    update_identity(seat.pk, patch, None)


def _check_not_older(seat: Seat, edited: str) -> None:
    """Refuse a copy that an editor held while someone changed the identity. A checkout may bring any version."""
    version = _parse(edited).get("version")
    current = identity_of(seat).version
    if not isinstance(version, int) or version >= current or _is_tracked(seat):
        return
    if str(seat.identity).count(ERASED) > edited.count(ERASED):
        raise Conflict("this copy is from before something was forgotten, and could bring it back. Delete it.")
    if seat.identity_author:
        raise Conflict(
            f"{seat.identity_author} has changed the identity since this copy was made. "
            f"To replace that with this file, set version to {current}. To keep that, delete the file."
        )


def may_stay(seat: Seat, text: str) -> bool:
    """A file that git tracks is rewritten only for a changed setting, since a modified file blocks a pull."""
    return _is_tracked(seat) and not _changes(seat, render(seat), text)


def _is_tracked(seat: Seat) -> bool:
    try:
        return bool(git(Path(seat.project.root), "ls-files", "--", f".ade/cto/{IDENTITY_FILE}"))
    except GitError:
        return False


def _changes(seat: Seat, base: str, edited: str) -> Json:
    """A setting that is left out has its default, except for the model: this server may not reach the default one."""
    defaults = Identity(model_preferences=identity_of(seat).model_preferences)
    old, new = (
        defaults.patched({key: value for key, value in _parse(text).items() if key not in KEPT_BY_SERVER}).dump()
        for text in (base, edited)
    )
    patch: Json = {}
    for key in new | old:
        before, after = old.get(key), new.get(key)
        if before != after:
            patch[key] = {k: v for k, v in new[key].items() if v != old[key].get(k)} if key in NESTED else after
    return patch


def _line_of(problem: str, text: str) -> str:
    """The line of the setting that a problem begins with, such as `memoryPolicy.compactionThreshold: …`."""
    named = re.match(r"[\w.]+(?=: )", problem)
    path = (
        named[0].split(".") if named else ["modelPreferences"] if re.match(r"The(re is no)? provider", problem) else []
    )
    node, line = yaml.compose(text, yaml.SafeLoader) if path else None, ""
    for name in path:
        for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
            if key.value == name:
                node, line = value, f"line {key.start_mark.line + 1}: "
    return line


def _parse(text: str) -> Json:
    try:
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text)):
            raise InvalidArgument("aliases such as *name are not supported.")  # a few lines can expand without bound
        value = yaml.safe_load(text) or {}
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InvalidArgument(f"{line}{error.problem}.") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InvalidArgument(f"this is not valid YAML ({error}).") from None
    if not isinstance(value, dict):
        raise InvalidArgument("it must hold `key: value` lines.")
    parsed: Json = storable(pydantic_core.to_jsonable_python(value, inf_nan_mode="null"))  # YAML has dates, JSON none
    return parsed
