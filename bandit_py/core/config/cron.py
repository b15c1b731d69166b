"""Reads cron lines. The libraries are loaded only once a schedule needs them."""

from datetime import UTC, datetime, tzinfo

EXAMPLE = "'0 3 * * 1' is Mondays at 03:00"
_ANY_DATE = datetime(2000, 1, 1, tzinfo=UTC)


def checked_cron(line: str) -> str:
    """Return the line. Raise ValueError unless it has five valid fields and names some time."""
    from cronsim import CronSim, CronSimError

    if len(line.split()) != 5:
        raise ValueError(
            f"{line!r} must have five fields: minute, hour, day, month and weekday. "
            f"For example, {EXAMPLE}"
        )
    try:
        times = CronSim(line, _ANY_DATE)
    except (CronSimError, ValueError) as error:
        raise ValueError(
            f"{line!r} names no time: {str(error).lower()}. For example, {EXAMPLE}"
        ) from None
    if next(times, None) is None:
        raise ValueError(f"{line!r} names no time: no date fits its day, month and weekday")
    return line


def time_after(line: str, moment: float, zone: tzinfo | None = None) -> float:
    """Return the first time after `moment` that the line names, in `zone` or else local time."""
    from cronsim import CronSim

    start = datetime.fromtimestamp(moment, zone or _local_zone())
    times = (each.timestamp() for each in CronSim(line, start))
    # In an hour that the clocks repeat, the first answer can be from its first pass.
    return next(each for each in times if each > moment)


def _local_zone() -> tzinfo | None:
    """Return the machine's time zone, or None if it has no name, as with `TZ=EST5`.

    Times without a zone are still local ones, by the C library's rules.
    """
    from tzlocal import get_localzone

    try:
        return get_localzone()
    except (LookupError, ValueError):
        return None
