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

# Each follows an engine's name.
ENGINES: Wording = {
    "answered-with-an-error": N_("failed (HTTP %(status)s)"),
    "asked-for-a-captcha": N_("asked for a CAPTCHA"),
    "asked-us-to-slow-down": N_("asked us to slow down (HTTP %(status)s)"),
    "could-not-be-asked-this-query": N_("could not be asked this query"),
    "could-not-be-reached": N_("could not be reached"),
    "could-not-be-reached-through-the-proxy": N_("could not be reached through the proxy"),
    "did-not-accept-the-query": N_("did not accept this query (HTTP %(status)s)"),
    "did-not-answer-in-time": N_("did not answer in time"),
    "failed-in-its-plugin": N_("failed in its plugin"),
    "found-nothing": N_("found nothing"),
    "got-no-answer-from-its-engines": N_("got no answer from its own engines"),
    "has-no-credit-left": N_("has no credit or quota left"),
    "has-no-further-pages": N_("has no further pages"),
    "has-no-language-filter": N_("cannot filter by language"),
    "has-no-safe-search": N_("has no safe search"),
    "has-no-such-date-filter": N_("cannot limit results to that time"),
    "has-no-such-picture-filter": N_("cannot filter pictures in that way"),
    "is-busy-with-another-search": N_("was left out while it answers another search"),
    "is-overloaded": N_("is overloaded"),
    "is-paused": N_("is paused because it %(reason)s"),
    "needs-words-to-search-for": N_("needs some words to search for"),
    "refused-its-api-key": N_("refused its API key"),
    "refused-the-request": N_("refused the request (HTTP %(status)s)"),
    "sent-something-unreadable": N_("sent a page that 4got cannot read"),
    "sent-too-much": N_("sent more than %(megabytes)s MB"),
    "sent-unrelated-results": N_("sent results that have nothing to do with the query"),
    "was-left-out-to-keep-its-pace": N_("was left out so as not to ask it too often"),
    "was-not-asked-without-redis": N_("was not asked, because Redis cannot be reached"),
}
SEARCHES: Wording = {
    "no-engine-is-on": N_("No engine is turned on for this search."),
    "plugins-skipped-no-runner": N_("Plugins were skipped: no plugin runner is available."),
    "plugins-skipped-too-slow": N_("Plugins took too long and were skipped."),
    "results-are-unfiltered": N_("Unfiltered: %(engines)s (%(lack)s)."),
}

WORDING: Wording = FETCHING | ENGINES | SEARCHES
