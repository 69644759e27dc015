"""The template takes a card's fields as HTML, so each must be escaped before it gets there."""

from types import SimpleNamespace

from msgspec.structs import asdict

from fourgot.messages.search import Hit, Result
from fourgot_gateway.search import cards

HOSTILE = "\"'><u>"


def test_no_field_of_a_card_holds_markup_from_outside(monkeypatch):
    site, link = f"{HOSTILE}.example", f"https://{HOSTILE}.example/{HOSTILE}%3C"
    monkeypatch.setattr(cards, "read_preferences", lambda _: SimpleNamespace(sites={site: "pin"}))
    monkeypatch.setattr(cards, "SiteIcons", lambda _: SimpleNamespace(html=lambda *_, **__: "icon"))
    monkeypatch.setattr(cards, "proxied", lambda _, url: url)
    texts = dict.fromkeys(("title", "snippet", "source", "published", "doi"), HOSTILE)
    links = dict.fromkeys(("url", "thumbnail", "image", "pdf"), link)
    result = Result(**texts, **links, authors=(HOSTILE,), width=4, height=3, duration=60)
    hit = Hit(result, "general", ["one"], [1], 1, rule="pin")

    (card,) = cards.Cards(None, "tides", SimpleNamespace(name=lambda _: HOSTILE)).of([hit], first_place=1)

    for field, value in (card._replace(extras=1)._asdict() | asdict(card.extras)).items():
        assert value, f"give {field} a value in this test"
        assert not set("<>\"'") & set(str(value)), field
