"""The tiers of access."""

from typing import Literal, get_args

Tier = Literal["user", "deluxe", "admin"]
TIERS: tuple[Tier, ...] = get_args(Tier)


def reaches(tier: Tier | None, required: Tier | None) -> bool:
    """Whether someone of `tier` (None: not signed in) passes a `require` (None: not set)."""
    return required is None or (tier is not None and TIERS.index(tier) >= TIERS.index(required))
