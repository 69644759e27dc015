"""What a research run tells of its progress, its failures and its answer."""

from fourgot_gateway.i18n import N_, _, ngettext
from fourgot_gateway.notices import Wording

PROGRESS: Wording = {
    "searching": N_("Searching."),
    "searching-for": N_("Searching for “%(query)s”."),
    "read-page": N_("Read “%(title)s” on %(site)s."),
    "read-file": N_("Read “%(name)s”."),
    "read-part-of-file": N_("Reading “%(name)s”: page %(page)s of %(pages)s."),
    "page-unreadable": N_("Could not read %(site)s: %(reason)s."),
    "page-was-too-slow": N_("it took too long"),
    "page-is-slow": N_("One page is slow; going on without it."),
    "reading-more": N_("These pages do not seem to answer it; reading a few more."),
    "back-to-the-sources": N_("Going back to the sources."),
    "working-on-the-answer": N_("Working on the answer."),
    "going-on-without-tools": N_("%(reason)s Answering from the pages that were read."),
    "model-is-busy": N_("The model is busy; trying again in %(seconds)s s."),
    "report-resumed": N_("Going on from where the report was interrupted."),
    "planning-the-report": N_("Planning the report."),
    "looking-for-gaps": N_("Looking for what is missing."),
    "writing-the-report": N_("Writing the report."),
}

# Each stands before a countdown.
JOBS: Wording = {
    "job-searching": N_("searching"),
    "job-reading-files": N_("reading your files"),
    "job-reading-links": N_("reading your links"),
    "job-reading-results": N_("reading the top results"),
    "job-asking-the-model": N_("asking the model"),
    "job-waiting-for-the-model": N_("waiting for the model"),
    "job-writing": N_("writing the answer"),
}

FAILURES: Wording = {
    "research-stopped": N_("The research was stopped."),
    "research-interrupted": N_("The research was interrupted before it had an answer. Try again."),
    "research-failed": N_(
        "The research failed because of a fault in 4got, which has been logged. Try again."
    ),
    "research-unknown": N_("This research is unknown or has expired. Start it again."),
    "research-lost": N_("Redis cannot be reached, so the research was lost. Try again soon."),
    "research-not-started": N_("Research could not start: %(reason)s. Try again, or tell the operator."),
    "access-revoked": N_("Your access has been revoked. Sign in again, or ask the operator."),
    "no-sources": N_("No source could be read, so there is no answer. Try other words or another category."),
    "no-sources-because": N_("%(reason)s No source could be read, so there is no answer."),
    "no-such-profile": N_("This instance has no model profile “%(profile)s”. Choose another."),
    "parent-is-gone": N_("The run that this question follows could not be opened. Ask it as a new question."),
    "uploads-are-gone": N_("Your files could not be taken from the database. Upload them again."),
    "upload-unreadable": N_("“%(name)s” could not be read: %(reason)s."),
    "link-unreadable": N_(
        "Could not read %(site)s: %(reason)s. Check the link, or upload the page as a file."
    ),
}

# By the kind of the error.
MODEL_FAILURES = {
    "key": N_("The model's provider refused this instance's API key."),
    "credit": N_("This instance's credit with the model's provider is used up."),
    "model": N_("The provider does not have the configured model."),
    "rate-limit": N_("The model's rate limit was reached."),
    "budget": N_("Today's token budget is used up."),
    "unreachable": N_("The model could not be reached."),
    "silent": N_("The model did not answer in time."),
    "overflow": N_("The model's context window is too small."),
    "no-tools": N_("The model cannot call tools."),
    "bad-call": N_("The model could not call its tools."),
    "broken": N_("The model's server failed."),
    "refused": N_("The model's provider refused the request."),
    "declined": N_("The model refused to answer."),
    "empty": N_("The model wrote no answer."),
    "loop": N_("The model kept repeating itself."),
}

CUTS = {
    "length": N_("“%(title)s” is too long to be read whole, so its end was left out."),
    "paywall": N_("“%(title)s” is behind a paywall, so only its start was read."),
    "unreadable-part": N_("Some pages or attachments of “%(title)s” could not be read, and were left out."),
}

# What is said with an answer.
NOTES: Wording = {
    "search-failed": N_("The search failed: %(reason)s."),
    "model-failed": lambda kind: _(MODEL_FAILURES[kind]),
    "time-ran-out": N_("Time ran out."),
    "source-was-cut": lambda title, cause="length": _(CUTS[cause], title=title),
    "too-many-links": N_("Only the first %(most)s links were read. Ask about the others in a follow-up."),
    "web-not-searched": N_("The web was not searched, to keep this private."),
    "part-unanswered": N_("No passage clearly answers “%(part)s”."),
    "nothing-in-the-library": N_("Nothing in your library has these words."),
    "sign-in-for-more": N_("Sign in for a written answer."),
    "quoted-instead": N_("These passages are quoted from the sources."),
    "written-without-tools": N_("This answer was written without tools."),
    "fallback-took-over": N_("%(reason)s The fallback, %(fallback)s, took over from %(model)s."),
    "cut-off-at-output-limit": N_("The answer was cut off at the model's output limit."),
    "cut-off-by-filter": N_("The answer was cut off by the content filter of the model's provider."),
    "answer-not-saved": N_("This answer has not been saved, because %(reason)s. Copy it to keep it."),
    "store-disk-full": N_("the server's disk is full"),
    "store-busy": N_("the database is busy"),
    "store-failed": N_("the database has failed"),
    "report-stopped-early": N_("The report was stopped early. This is what it had found."),
    "report-out-of-time": N_("Time ran out before the report was complete."),
    "report-out-of-tokens": N_("The report reached its limit of tokens."),
    "report-part-failed": N_("The model failed at a part of the report."),
    "report-is-a-digest": N_("This report is a digest of passages that are quoted from the sources."),
    "report-partly-quoted": N_("Some of this report's parts are quoted from the sources."),
}

# The words that stand in a report's text.
REPORT: Wording = {
    "heading-summary": N_("Summary"),
    "heading-disagreements": N_("Where the sources disagree"),
    "heading-open-points": N_("What the sources leave open"),
    "one-source-says": N_("One source says:"),
    "another-source-says": N_("But another says:"),
    "parts-not-answered": N_("The pages that were read do not answer:"),
    "parts-not-reached": N_("The report ended before it had read the pages for:"),
}

# For the admin alone.
CAUSES: Wording = {
    "fault-was-logged": N_("%(error)s; the log has its stack."),
    "limit-was-reached": N_("The run reached %(setting)s (%(value)s)."),
    "output-limit-was-reached": N_("max-output-tokens was reached."),
    "default-metaprompt-used": N_("%(error)s; the default was used."),
    "fallback-gets-no-private-data": N_(
        'Profile "%(profile)s" gets no private data without fallback-private-data.'
    ),
    "no-page-was-readable": lambda tried: ngettext(
        "No page could be read, of %(num)s that was tried.",
        "No page could be read, of %(num)s that were tried.",
        tried,
    ),
    "no-result-read-in-time": N_("No result was read in time."),
    "search-gave-no-results": N_("The search gave no results (%(engines)s)."),
    "no-engine-answered": N_("No engine answered."),
}

WORDING: Wording = PROGRESS | JOBS | FAILURES | NOTES | REPORT | CAUSES
