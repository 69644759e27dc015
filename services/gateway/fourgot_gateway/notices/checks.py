"""What the check of a model's answer left out, and figures that were computed from a table."""

from fourgot_gateway.i18n import N_, ngettext
from fourgot_gateway.notices import Wording

WORDING: Wording = {
    "check-too-long": N_("Only the first %(count)s sentences were compared with the sources."),
    "check-out-of-time": N_("Time ran out before every sentence was compared with the sources."),
    "check-other-language": N_(
        "What is written in another language than its sources was not checked against them."
    ),
    "check-formulas": N_("Formulas were not compared with the sources."),
    "check-unsettled": N_("Some sentences resemble their source, but could not be confirmed by it."),
    "table-sum": N_("The total of “%(column)s” is %(value)s."),
    "table-mean": N_("The mean of “%(column)s” is %(value)s."),
    "table-min": N_("The least value of “%(column)s” is %(value)s."),
    "table-max": N_("The greatest value of “%(column)s” is %(value)s."),
    "table-distinct": N_("The number of different values of “%(column)s” is %(value)s."),
    "table-count": N_("The number of rows is %(value)s."),
    "table-all-rows": lambda **values: ngettext(
        "This is from %(count)s row of %(sheet)s, with no filter.",
        "This is from %(count)s rows of %(sheet)s, with no filter.",
        values["count"],
        **values,
    ),
    "table-some-rows": N_("This is from %(count)s of the %(all)s rows of %(sheet)s, where %(filter)s."),
    "table-totals-left-out": lambda count: ngettext(
        "The table's own total row is left out.",
        "The table's own %(count)s total rows are left out.",
        count,
        count=count,
    ),
    "table-cells-left-out": lambda **values: ngettext(
        "%(count)s row is left out, as its “%(column)s” is not a number.",
        "%(count)s rows are left out, as their “%(column)s” is not a number.",
        values["count"],
        **values,
    ),
    "table-first-group": N_("By “%(column)s”, it is %(name)s."),
    "table-sums-by": N_("Added up by “%(column)s”:"),
    "table-more-rows": N_("Rows not shown: %(count)s."),
    "table-which-column": N_("It is ambiguous which column is meant. Ask again with one of: %(columns)s."),
    "table-which-sheet": N_("It is ambiguous which table is meant. Ask again with one of: %(sheets)s."),
    "table-which-filter": N_(
        "It is ambiguous in which column to look for “%(words)s”. Put one of these before it: %(columns)s."
    ),
    "table-which-sign": N_(
        "“%(column)s” has negative amounts. Ask for “the total under 0”, “the total over 0” or “the lowest”."
    ),
    "table-unknown-words": N_(
        "No column or value of the table matches “%(words)s”. Its columns are: %(columns)s."
    ),
    "table-number-format": N_(
        "The number format of “%(column)s” is ambiguous: in %(example)s, the mark may be for thousands or "
        "for decimals. Save the table as a spreadsheet, or without thousands separators."
    ),
    "table-date-format": N_(
        "The dates in “%(column)s” are ambiguous: in %(example)s, the day or the month may come first. "
        "Save the table as a spreadsheet, or with dates like 2024-03-31."
    ),
    "table-mixed-units": N_("“%(column)s” is in several units (%(units)s), so it gives no single figure."),
    "table-no-rows": N_("No row has %(filter)s."),
    "table-no-numbers": N_("“%(column)s” has no numbers in those rows."),
    "table-cannot-compare": N_("“%(column)s” cannot be compared with “%(value)s”."),
    "table-is-cut": N_("%(sheet)s is too long to be read whole, so a figure from it would be wrong."),
}
