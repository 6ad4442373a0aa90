from zoneinfo import available_timezones

from adeproj.core.errors import InvalidArgument


def checked_zone(name: str) -> str:
    if name not in available_timezones():
        raise InvalidArgument(f"There is no time zone {name!r}. Use a name such as Europe/Oslo.")
    return name
