"""What a site shows in place of a page, or over it: a bot check, a request for consent, a paywall."""

import re

from lxml.html import HtmlElement

from fourgot.messages.notices import notice
from fourgot_research.documents.formats.html.blocks import Part
from fourgot_research.documents.pages import Unreadable

MAX_NOTICE_BYTES = 400
MAX_UNINDEXED_NOTICE_BYTES = 2000
MAX_TEASER_BYTES = 1500

NEEDS_A_BROWSER = """//script[not(contains(@type, 'json'))] | //noscript | //iframe
    | //input[@type='password'] | //form[@method='post' or @method='POST']"""
ACCEPT = re.compile(
    r"(?i)(?:(?:i|yes|ja|ich|alle[sn]?|tout|cookies)\W+)*(?:j'|j’)?"
    r"(?:accept|agree|allow all|consent|akzeptier|zustimm|stimme zu|einverstanden|annehmen|acept"
    r"|accett|aceit)[\w &,'’]{0,35}"
)
CONSENT = re.compile(
    r"(?i)cookie|consent|einwillig|zustimm|privacy|datenschutz|confidentialit|privacidad|personali[sz]|personnalis"
    r"|partner|partenaire|socios|vendor|legitimate interest|advertis|\bads\b|werbung|publici|track|\bdevice"
    r"|(?:your|personal) data|daten|données|datos"
)
POLICY = re.compile(
    r"(?i)policy|terms|erklärung|richtlinie|bedingungen|politique|conditions|política|términos"
)
PAYWALL = re.compile(
    r"""(?ix)
    (?:subscribe|sign\ (?:in|up)|log\ ?in|register|become\ a|create\ an?\ .{0,8}account)
        .{0,40}\ to\ (?:continue|keep|finish)\ reading
    | (?:subscribe|upgrade).{0,30}\ to\ (?:read|unlock|access)\ (?:this|the\ (?:full|rest|whole))
    | to\ (?:continue|keep)\ reading.{0,40}(?:subscri|sign\ (?:in|up)|log\ ?in|register)
    | this\ (?:article|story|post|content)\ is\ .{0,30}(?:for|to)\ (?:\w+\ ){0,2}(?:subscribers|members)
    | you(?:'ve|’ve|\ have)\ (?:reached|read|used).{0,40}(?:free\ (?:articles?|stories)|article\ limit)
    | weiter(?:zu)?lesen.{0,60}\babo | \babo.{0,60}weiter(?:zu)?lesen | (?:nur|exklusiv)\ für\ abonnent
    | réservée?\ aux\ abonnés | abonnez-vous\ pour\ (?:lire|continuer)
    | il\ vous\ reste\ .{0,12}de\ cet\ article
    | (?:exclusivo|solo)\ para\ suscriptores | suscríbete\ para\ (?:seguir|continuar)\ leyendo
    """
)
PAYWALL_WORD = re.compile("read|subscri|suscr|member|abo|article|stories|upgrade")
QUOTED = re.compile(r"[\"“«„‘]")


def is_notice(tree: HtmlElement, everything: list[Part]) -> bool:
    """A few lines and nothing else: the form of a bot check, a sign-in wall or a forwarding page."""
    robots = [tag.get("content", "") for tag in tree.iter("meta") if tag.get("name", "").lower() == "robots"]
    unindexed = any("noindex" in each.lower() for each in robots)
    if _size(everything) > (MAX_UNINDEXED_NOTICE_BYTES if unindexed else MAX_NOTICE_BYTES):
        return False
    return tree.find(".//article") is None and not any(p.element.tag in ("pre", "table") for p in everything)


def drop_consent_requests(tree: HtmlElement) -> bool:
    """Removes the words about cookies around each button that accepts them. True if there were any."""
    is_policy = POLICY.search(tree.findtext(".//title") or "")
    dropped = False
    for button in tree.xpath(
        "//button | //input[@type='submit'] | //a[@role='button' or contains(@class, 'btn')]"
    ):
        if not ACCEPT.fullmatch((button.text_content() or button.get("value", "")).strip()):
            continue
        request = None
        for around in button.iterancestors():
            texts = [text.strip() for text in around.xpath(".//text()[not(parent::script | parent::style)]")]
            on_consent = sum(len(text) for text in texts if CONSENT.search(text))
            others = sum(len(text) for text in texts if len(text) > 100 and not CONSENT.search(text))
            if around.tag == "html" or around.find(".//article") is not None or 2 * others > on_consent:
                break
            request = around if on_consent else None
            is_dialog = around.tag == "dialog" or "dialog" in around.get("role", "")
            is_named = re.search("(?i)cookie|consent|cmp", around.get("id", "") + around.get("class", ""))
            if on_consent and (is_policy or is_dialog or is_named):
                break
        if request is not None:
            request.clear(keep_tail=True)
            dropped = True
    return dropped


def before_paywall(everything: list[Part], kept: list[Part], is_paid: bool) -> tuple[list[Part], bool]:
    """The text without the offer, and whether it is only a start. `is_paid` is what the page declares."""
    body = [part for part in kept if part.block.role == "body"]
    offers = [part for part in everything if _is_offer(part)]
    if not (offers and body):
        return kept, is_paid and _size(body) < MAX_TEASER_BYTES
    position = {part: at for at, part in enumerate(everything)}
    start = next((position[part] for part in offers if position[part] >= position.get(body[0], 0)), None)
    after = [part for part in body if start is not None and position.get(part, 0) > start]
    if start is None or _size(after) > MAX_TEASER_BYTES:  # the whole text came, for a script to hide
        return [part for part in kept if part not in offers], False
    if start > position.get(body[-1], 0) + 5:  # the offer is about something else, further down
        return kept, False
    free = [part for part in body if position.get(part, 0) < start]
    if _size([part for part in free if part.is_prose]) < MAX_NOTICE_BYTES / 2:
        raise Unreadable(notice("page-is-behind-a-paywall"))
    return free, True


def _is_offer(part: Part) -> bool:
    if part.element.tag in ("pre", "table") or not 20 <= len(part.text) <= MAX_NOTICE_BYTES:
        return False
    if not PAYWALL_WORD.search(part.text.lower()):  # much quicker than the phrases
        return False
    found = PAYWALL.search(part.text)
    return bool(found and not QUOTED.search(part.text, 0, found.start()))  # an article may quote one


def _size(parts: list[Part]) -> int:
    """Bytes, because a script that needs fewer characters for a sentence needs more bytes for each."""
    return sum(len(part.text.encode()) + 2 for part in parts)
