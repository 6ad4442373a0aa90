from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from adeproj.core.errors import InvalidArgument


def next_after(cron: str, zone: str, moment: datetime) -> datetime | None:
    """Across a change of the clocks, a fixed time of day comes once, and an hourly one in each real hour."""
    times = (each.astimezone(UTC) for each in _parsed(cron, moment.astimezone(ZoneInfo(zone))))
    return next((each for each in times if each > moment), None)


def in_words(cron: str) -> str:
    return _parsed(cron, datetime.now(UTC)).explain()


def _parsed(cron: str, start: datetime) -> CronSim:
    if len(cron.split()) != 5:
        raise InvalidArgument("cron: it needs five fields: minute, hour, day, month and weekday, as in “30 9 * * 1-5”.")
    try:
        return CronSim(cron, start)
    except CronSimError as error:
        raise InvalidArgument(f"cron: it can't be read. {error}.") from None
