"""identity.yaml."""

import pydantic_core
import yaml

from adeproj.core.errors import InvalidArgument
from adeproj.core.text import storable
from adeproj.core.wire import Json
from cto.identity.schema import NESTED
from cto.identity.services import identity_of, update_identity
from cto.models import Seat


def render(seat: Seat) -> str:
    return yaml.safe_dump(identity_of(seat).dump(), sort_keys=False, allow_unicode=True)


def adopt(seat: Seat, base: str, edited: str) -> None:
    """Only what the edit changed is applied, so a change made on the page meanwhile stays."""
    old, new = _parse(base), _parse(edited)
    patch: Json = {}
    for key in [*new, *(key for key in old if key not in new)]:
        before, after = old.get(key), new.get(key)
        if key in NESTED and isinstance(before, dict) and isinstance(after, dict):
            patch[key] = {inner: value for inner, value in after.items() if value != before.get(inner)}
        elif before != after and key != "updatedAt":
            patch[key] = after
    update_identity(seat.pk, patch, None)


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
