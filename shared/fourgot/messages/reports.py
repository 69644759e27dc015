"""The plan of a deep report and how far it has come: the data of the `plan` event."""

from typing import Literal

from msgspec import Struct


class PlanStep(Struct):
    question: str
    state: Literal["waiting", "reading", "read", "writing", "done"] = "waiting"
    pages: int = 0  # read for this question


class Plan(Struct):
    steps: list[PlanStep] = []
    stage: Literal["planning", "reading", "writing", "done"] = "planning"
    pages: int = 0  # read in all
