"""The interface's languages: choosing one, and that each is whole."""

import re
import time

import pytest

from fourgot_gateway import labels, translations
from fourgot_gateway.i18n import choose_language, language, languages, ngettext
from tests.gateway import unmarked

OTHERS = languages()[1:]
KEPT = re.compile(r"%\(\w+\)[sd]|</?\w[^>]*>")


@pytest.fixture(scope="module")
def marked():
    return translations.marked_messages()


@pytest.mark.parametrize(
    ("preference", "header", "chosen"),
    [
        ("auto", "de-CH,de;q=0.9,en;q=0.8", "de"),
        ("auto", "nl, es-419;q=0.5, FR ; q=0.7", "fr"),
        ("auto", "en-GB,de", "en"),
        ("auto", "de;q=0, ja", "en"),
        ("auto", "*;q=x,,;", "en"),
        ("es", "de", "es"),
        ("../de", "", "en"),
    ],
)
def test_the_preference_wins_and_then_the_browser(preference, header, chosen):
    assert choose_language(preference, header) == chosen


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("en", ["1,234.5", "4 Mar 2026", "3 hours ago", "a, b and c", "0 sources read"]),
        ("de", ["1.234,5", "04.03.2026", "vor 3 Stunden", "a, b und c", "0 Quellen gelesen"]),
        ("fr", ["1\u202f234,5", "4 mars 2026", "il y a 3 heures", "a, b et c", "0 source lue"]),
    ],
)
def test_numbers_dates_lists_and_plurals_follow_the_language(code, expected):
    token = language.set(code)
    written = [labels.number(1234.54, 1), labels.day("2026-03-04"), labels.ago(time.time() - 3 * 3600)]
    written += [labels.listed("abc"), ngettext("%(num)s source read", "%(num)s sources read", 0)]
    language.reset(token)
    assert written == expected


def test_every_string_that_a_person_sees_is_marked():
    assert unmarked.unmarked() == []


def test_an_unmarked_string_is_noticed():
    template = '<p title="one">{{ _("Two") }} three {{ "Four" if x else "class" }} <code>five</code></p>'
    assert {text.strip() for text in unmarked.in_template(template)} == {"one", "three", "Four"}
    assert unmarked.in_script('a.textContent = "Copied"; // "Not this"') == ["Copied"]
    assert unmarked.in_module('Refusal(400, "No way."); Refusal(400, _("No."))') == ["'No way.'"]


@pytest.mark.parametrize("code", OTHERS)
def test_every_message_is_translated_with_its_values_and_tags(marked, code):
    catalogue = translations.read(code)
    assert {each.id for each in catalogue} ^ {each.id for each in marked} == set(), "run `make translations`"
    assert [each.id for each in translations.untranslated(catalogue)] == []
    for message in filter(lambda each: each.id, catalogue):
        english, forms = message.id, [message.string]
        if message.pluralizable:
            english, forms = message.id[1], message.string
        assert sorted(KEPT.findall(forms[-1])) == sorted(KEPT.findall(english)), english
        for form in forms:  # as it is filled in when shown; a translation is not escaped
            assert form % dict.fromkeys(re.findall(r"%\((\w+)\)", english), 1)
            assert '"' not in KEPT.sub("", form) or '"' in english, english
