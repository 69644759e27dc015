from typing import Literal, NamedTuple


class Diagnostic(NamedTuple):
    """One line of `4got doctor`'s report. Each service's `doctor.check` yields them."""

    level: Literal["ok", "warning", "failure"]
    subject: str
    detail: str
    fix: str = ""
