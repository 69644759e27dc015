"""Why something was not saved to a library."""

from fourgot_gateway.i18n import N_
from fourgot_gateway.notices import Wording

WORDING: Wording = {
    "library-full": N_(
        "Nothing was saved: a library holds %(items)s items and %(megabytes)s MB of text. Remove some first."
    ),
    "not-saved-to-library": N_("It could not be read: %(reason)s."),
    "source-has-expired": N_("it is no longer kept"),
    "site-is-locked": N_("the admin has put that site out of your reach"),
}
