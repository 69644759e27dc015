"""An address as a person types it."""

import re

from fourgot.web.guarded import MAX_URL_LENGTH
from fourgot_gateway.i18n import _
from fourgot_gateway.refusals import Refusal

SCHEME = re.compile(r"[a-z][a-z+.-]*:(?!\d)", re.IGNORECASE)  # before digits, a colon marks a port
WEB_ADDRESS = re.compile(r"https?://[^\x00-\x20<>\"/?#]+(?:[/?#]|$)", re.IGNORECASE)


def typed_url(typed: str) -> str:
    url = typed.strip()
    if not url:
        raise Refusal(400, "url is empty, so there is nothing to read.")
    if len(url) > MAX_URL_LENGTH:
        raise Refusal(400, f"url is longer than {MAX_URL_LENGTH:,} characters.")
    url = url if SCHEME.match(url) else f"https://{url}"
    if not WEB_ADDRESS.match(url):
        raise Refusal(400, _("Only http and https URLs can be read, such as https://example.org/page."))
    return url
