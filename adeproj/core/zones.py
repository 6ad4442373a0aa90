from functools import cache
from zoneinfo import available_timezones

from adeproj.core.errors import InvalidArgument

_known_zones = cache(available_timezones)  # it walks the disk


def checked_zone(name: str) -> str:
    if name not in _known_zones():
        raise InvalidArgument(f"There is no time zone {name!r}. Use a name such as Europe/Oslo.")
    return name
