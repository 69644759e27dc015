"""What is said of quoted answers."""

from fourgot_gateway.i18n import N_
from fourgot_gateway.notices import Wording

WORDING: Wording = {"part-unanswered": N_("No passage clearly answers “%(part)s”.")}
