"""The words for what happens in a search, and in fetching a page."""

from fourgot_gateway.i18n import N_
from fourgot_gateway.notices import Wording

# Why an address could not be fetched. Each goes after a colon or into brackets.
FETCHING: Wording = {
    "fetch-not-allowed": N_("this URL is not allowed"),
    "fetch-too-many-redirects": N_("too many redirects"),
    "fetch-http-status": N_("HTTP %(status)s"),
    "fetch-too-large": N_("larger than %(kilobytes)s KB"),
    "fetch-url-too-long": N_("the URL is longer than %(limit)s characters"),
    "fetch-not-http": N_("only http and https URLs can be fetched"),
    "fetch-timed-out": N_("timed out"),
    "fetch-bad-certificate": N_("its certificate is not valid"),
    "fetch-not-a-public-address": N_("not a public address"),
    "fetch-proxy-failed": N_("could not connect through the proxy"),
    "fetch-could-not-connect": N_("could not connect"),
    "fetch-invalid-url": N_("not a valid URL"),
    "fetch-connection-broke": N_("the connection broke"),
}

WORDING: Wording = FETCHING
