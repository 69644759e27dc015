"""The tiers of access."""

from typing import Literal, get_args

Tier = Literal["user", "deluxe", "admin"]
TIERS: tuple[Tier, ...] = get_args(Tier)

# What `require` takes. Leaving it out is not "anyone": only that gives strangers a model and its tools.
Requirement = Literal["anyone", Tier]


def reaches(tier: Tier | None, required: Requirement | None) -> bool:
    """Whether someone of `tier` (None: not signed in) passes a `require` (None: not set)."""
    if required is None or required == "anyone":
        return True
    return tier is not None and TIERS.index(tier) >= TIERS.index(required)
