"""What a site shows in place of a page, or over it: a bot check, a request for consent, a paywall."""

import re

from lxml.html import HtmlElement

from fourgot.documents import Heading
from fourgot.messages.notices import notice
from fourgot_research.documents.formats.html.blocks import Part
from fourgot_research.documents.pages import Unreadable

MAX_NOTICE_BYTES = 400
MAX_UNINDEXED_NOTICE_BYTES = 2000
MAX_TEASER_BYTES = 1500
CONSENT_SHARE = 0.7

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
OWN_TRACKING = re.compile(
    r"(?i)\b(?:we use|wir (?:verwenden|nutzen|setzen)|nous utilisons|utilizamos|usamos) (?:\w+ ){0,2}cookies"
    r"|\b(?:we and our|wir und unsere|nous et nos|nosotros y nuestros) (?:\w+ ){0,2}(?:partn?e|socios)"
)
PRIVACY = re.compile(r"(?i)cookie|consent|privac|datenschutz|confidentialit|tracking|gdpr|dsgvo|rgpd")
JOIN = r"(?:subscribe|upgrade|sign\ (?:in|up)|log\ ?in|register|become\ a|create\ an?\ .{0,12}account)"
PAYWALL = re.compile(
    r"(?ix)"
    # A bare "to read" counts only in a demand on the reader.
    rf"(?:^|(?<=[.!?:,]\ )|please\ |you\ (?:must|need\ to|have\ to)\ ) {JOIN} .{{0,40}}\ to\ read\W*$"
    rf"| {JOIN}"
    r""".{0,40}\ to\ (?:(?:continue|keep|finish)\ reading
        | (?:read|unlock|access)\ (?:the\ rest|(?:this|the\ (?:full|whole))\ (?:article|story|post|content)))
    | (?:continue|keep)\ reading (?!\ to\ ) (?:(?!\b(?:how|why|what|about)\b).){0,40}  # not what lies ahead
        (?:subscri|sign\ (?:in|up)|log\ ?in|register|free\ trial)
    | this\ (?:article|story|post|content)\ is\ .{0,30}(?:for|to)\ (?:\w+\ ){0,2}(?:subscribers|members)
    | you(?:'ve|’ve|\ have)\ (?:reached|read|used).{0,40}(?:free\ (?:articles?|stories)|article\ limit)
    | weiter(?:zu)?lesen.{0,60}\babo | \babo.{0,60}weiter(?:zu)?lesen | (?:nur|exklusiv)\ für\ abonnent
    | réservée?\ aux\ abonnés | abonnez-vous\ pour\ (?:lire|continuer)
    | il\ vous\ reste\ .{0,12}de\ cet\ article
    | (?:exclusivo|solo)\ para\ suscriptores | suscríbete\ para\ (?:seguir|continuar)\ leyendo
    """
)
# However a paywall is worded, it has a way in for those who have paid. So has a page of prices.
WAY_IN = re.compile(
    r"(?i)\b(?:already|bereits|schon|déjà|ya)\b[^.?]{0,25}(?:subscri|member|account|abo|suscri|konto)\w* ?\?"
)
PAYWALL_WORD = re.compile("read|subscri|suscr|member|abo|article|stories|upgrade|konto")
PITCH = re.compile(
    r"(?i)subscri|suscri|\babo(?:nn|s?\b)|\bacc(?:ess|ès|eso|ede)|zugriff|zugang|unlock|trial|cancel|kündbar"
    r"|\b(?:per|a|im|pro|par|al) (?:week|month|year|monat|woche|mois|mes)\b"
)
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


def is_consent_request(title: str, kept: list[Part]) -> bool:
    """Whatever its buttons: a site speaks of little but its own tracking, on a page about something else."""
    if PRIVACY.search(title) or POLICY.search(title) or not any(_says(OWN_TRACKING, part) for part in kept):
        return False
    on_consent = [part for part in kept if CONSENT.search(part.text)]
    return _size(on_consent) > CONSENT_SHARE * _size(kept)


def before_paywall(everything: list[Part], kept: list[Part], is_paid: bool) -> tuple[list[Part], bool]:
    """The text without the offer, and whether it is only a start. `is_paid` is what the page declares."""
    body = [part for part in kept if part.block.role == "body"]
    is_brief = _size(_unpitched(body)) < MAX_TEASER_BYTES
    offers = [part for part in everything if _is_offer(part, is_brief)]
    if not (offers and body):
        return kept, is_paid and is_brief
    position = {part: at for at, part in enumerate(everything)}
    start = next((position[part] for part in offers if position[part] >= position.get(body[0], 0)), None)
    after = [part for part in body if start is not None and position.get(part, 0) > start]
    if start is None or _size(_unpitched(after)) > MAX_TEASER_BYTES:  # it all came, for a script to hide
        return [part for part in kept if part not in offers], False
    if start > position.get(body[-1], 0) + 5:  # the offer is about something else, further down
        return kept, False
    free = [part for part in body if position.get(part, 0) < start]
    beside_offer = set(_box(everything[start], body[0]).iter())
    while free and free[-1].element in beside_offer and not _unpitched(free[-1:]):
        free.pop()
    if _size([part for part in free if part.is_prose]) < MAX_NOTICE_BYTES / 2:
        raise Unreadable(notice("page-is-behind-a-paywall"))
    return free, True


def _is_offer(part: Part, is_brief: bool) -> bool:
    if part.element.tag in ("pre", "table") or len(part.text) > MAX_NOTICE_BYTES:
        return False
    if not PAYWALL_WORD.search(part.text.lower()):  # much quicker than the phrases
        return False
    ends_teaser = is_brief and _says(WAY_IN, part) and bool(part.element.xpath("ancestor::article"))
    return ends_teaser or _says(PAYWALL, part)


def _says(phrases: re.Pattern[str], part: Part) -> bool:
    found = phrases.search(part.text)
    return bool(found and not QUOTED.search(part.text, 0, found.start()))  # an article may quote one


def _box(offer: Part, first: Part) -> HtmlElement:
    """The largest element around the offer that the text does not begin in."""
    around_text = {first.element, *first.element.iterancestors()}
    return [offer.element, *(each for each in offer.element.iterancestors() if each not in around_text)][-1]


def _unpitched(parts: list[Part]) -> list[Part]:
    """Without headings, and the short lines that sell a subscription."""
    return [
        part
        for part in parts
        if not isinstance(part.block, Heading)
        and not (len(part.text) <= MAX_NOTICE_BYTES and PITCH.search(part.text))
    ]


def _size(parts: list[Part]) -> int:
    """Bytes, because a script that needs fewer characters for a sentence needs more bytes for each."""
    return sum(len(part.text.encode()) + 2 for part in parts)
