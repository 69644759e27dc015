"""The plan of a deep report and how far it has come: the data of the `plan` event."""

from typing import Literal

from msgspec import Struct

State = Literal["waiting", "reading", "read", "writing", "done"]
Stage = Literal["planning", "reading", "writing", "done"]


class PlanStep(Struct):
    question: str
    state: State = "waiting"
    pages: int = 0  # read for this question


class Plan(Struct):
    steps: list[PlanStep] = []
    stage: Stage = "planning"
    pages: int = 0  # read in all
