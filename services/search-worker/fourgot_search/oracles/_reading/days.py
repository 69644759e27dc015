"""A day as people name it beside a question: "tomorrow", "on friday", "at the weekend", "in 3 days"."""

import re
from datetime import date, timedelta

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
DAYS_AHEAD = {
    "day after tomorrow": 2, "tomorrow": 1, "tomorow": 1, "tmrw": 1, "domani": 1, "завтра": 1, "today": 0,
    "tonight": 0, "in a week": 7,
}  # fmt: skip
LEAD = r"(?:(?:for|on|at|over|during|this|the|coming) )*"
DAY = re.compile(
    rf"\b{LEAD}({'|'.join(DAYS_AHEAD)}|in \d\d? days?"
    rf"|(?:next )?(?:{'|'.join(WEEKDAYS)}|weekend)(?! harbor))(?:'?s)?\b"
)


def take_day(text: str) -> tuple[str, str]:
    """`text` without the day that it names, and that day's name or ""."""
    return " ".join(DAY.sub(" ", text).split()), next(iter(DAY.findall(text)), "")


def day_named(name: str, today: date) -> date:
    """A weekday is the first from today on. With "next", it is the first after today."""
    if name in DAYS_AHEAD:
        return today + timedelta(DAYS_AHEAD[name])
    if name.startswith("in "):
        return today + timedelta(int(name.split()[1]))
    if name == "weekend" and today.weekday() >= WEEKDAYS.index("saturday"):
        return today
    ahead = (WEEKDAYS.index(name.removeprefix("next ").replace("weekend", "saturday")) - today.weekday()) % 7
    return today + timedelta(ahead or 7 * name.startswith("next "))
