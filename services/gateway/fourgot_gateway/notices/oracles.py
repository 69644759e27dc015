"""The words for instant answers."""

import re
from datetime import date

from babel import dates, numbers

from fourgot_gateway.i18n import N_, _, language, ngettext
from fourgot_gateway.notices import Wording

SKIES = (
    N_("clear"), N_("mostly clear"), N_("partly cloudy"), N_("overcast"), N_("fog"), N_("drizzle"),
    N_("freezing rain"), N_("light rain"), N_("rain"), N_("heavy rain"), N_("light snow"), N_("snow"),
    N_("heavy snow"), N_("showers"), N_("snow showers"), N_("thunderstorm"), N_("thunderstorm with hail"),
)  # fmt: skip
DECIMAL_POINT = re.compile(r"(?<=\d)\.(?=\d)")


def sky_name(sky: str) -> str:
    return _(sky) if sky in SKIES else sky


def weekday(day: str, dated: bool = False) -> str:
    return (
        _spelled(day, "full") if dated else dates.format_date(date.fromisoformat(day), "EEE", language.get())
    )


def _spelled(day: str, length: str = "long") -> str:
    code = language.get()
    layout = length if code != "en" else "EEEE, d MMMM y" if length == "full" else "d MMMM y"
    return dates.format_date(date.fromisoformat(day), layout, code)


def _figures(text: str) -> str:
    """With the reader's decimal sign."""
    if language.get() == "en" or numbers.get_decimal_symbol(language.get()) != ",":
        return text
    return DECIMAL_POINT.sub(",", text.replace(", ", "; "))


def _days(days: int) -> str:
    return ngettext("%(num)s day", "%(num)s days", days)


def _weeks(days: int) -> str:
    weeks = ngettext("%(num)s week", "%(num)s weeks", days // 7)
    return _("%(weeks)s and %(days)s", weeks=weeks, days=_days(days % 7)) if days % 7 else weeks


def _span(days: int, first: str, last: str, in_weeks: int) -> str:
    length = _weeks(days) if in_weeks else _days(days)
    return _(
        "%(length)s from %(first)s to %(last)s", length=length, first=_spelled(first), last=_spelled(last)
    )


def _shift(days: int, start: str) -> str:
    if days < 0:
        return _("%(length)s before %(day)s.", length=_days(-days), day=_spelled(start))
    return _("%(length)s after %(day)s.", length=_days(days), day=_spelled(start))


def _difference(hours: float, zone: str) -> str:
    if not hours:
        return _("That is the same as %(zone)s.", zone=zone)
    amount = _figures(f"{abs(hours):g}")
    if hours > 0:
        return _("That is %(hours)s h ahead of %(zone)s.", hours=amount, zone=zone)
    return _("That is %(hours)s h behind %(zone)s.", hours=amount, zone=zone)


def _exchange_rate(rate: str, day: str) -> str:
    return _("%(rate)s. European Central Bank reference rate of %(day)s.", rate=_figures(rate), day=day)


WORDING: Wording = {
    "figures": _figures,
    "percentage-of": N_("%(part)s is %(percent)s%% of %(whole)s"),
    "percentage-change": N_("From %(first)s to %(last)s is a change of %(percent)s%%"),
    "too-large-to-calculate": N_("%(sum)s is too large to calculate"),
    "angles-are-in-radians": N_("Angles are in radians. For degrees, write 30°."),
    "these-are-small-calories": N_("These are small calories. The calorie of food is 1000 of them."),
    "a-kilocalorie-is-the-calorie-of-food": N_("A kilocalorie is the calorie of food."),
    "a-year-is-an-average-one": N_("A year is 365.25 days, and a month a twelfth of that."),
    "this-is-in-bytes": N_("%(unit)s is in bytes. For bits, write %(bits)s."),
    "exchange-rate": _exchange_rate,
    "calendar-day": lambda day: _spelled(day, "full"),
    "span-of-days": _span,
    "days-from-a-day": _shift,
    "the-same-span": lambda days, in_weeks: _(
        "That is %(length)s.", length=(_weeks if in_weeks else _days)(days)
    ),
    "the-last-day-is-not-counted": N_("The last day is not counted."),
    "today-is-in-utc": N_("Today is reckoned in UTC."),
    "time-in-a-place": N_("%(time)s in %(place)s"),
    "time-in-two-places": N_("%(here)s is %(there)s"),
    "time-and-zone": lambda time, zone: f"{time} · {zone}.",
    "time-difference": _difference,
    "your-place-is-unknown": N_("4got does not know where you are: add a place, such as “in Oslo”."),
    "reload-for-another-uuid": N_("A UUID of version %(version)s. Reload for another."),
    "from-wiktionary": N_("From Wiktionary, CC BY-SA 4.0."),
    "weather-by-open-meteo": N_("Weather data by Open-Meteo.com"),
}
