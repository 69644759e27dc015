"""Messages in a thread that ask nothing new, in the languages of the interface."""

import re

from fourgot.text.words import fold

MAX_CHARACTERS = 80


def _made_of(needed: str, optional: str) -> re.Pattern[str]:
    """A message with one of the `needed` phrases, and no other words than the `optional` ones."""
    filler = "|".join(optional.split())
    return re.compile(rf"(?:(?:{filler}) )*(?:{needed}) (?:(?:{needed}|{filler}) )*")


THANKS = _made_of(
    "thanks?|thankyou|thx|ty|cheers|ok|okay|great|perfect|got it|danke|dankeschon|dank|merci|gracias",
    """a again alles all awesome beaucoup bien cool das dir for good gut help helped helpful helps hilft ihnen
    is it klar lot many mil much muchas nice parfait perfecto perfekt prima s schon sehr so super that the
    vale very vielen was wow yes you your""",
)
SHORTER = _made_of(
    "shorter|shorten|briefer|briefly|concise|too long|tl dr|tldr|in (?:one|a) (?:sentence|line)"
    "|kurzer|kurzen|zu lang|plus court|plus bref|raccourcis|trop long|mas corto|mas breve|acortalo",
    """a answer antwort be bit bitte can could das du en es etwas fais fass favor give hazlo il is it kannst
    le little mach make me more much now ok peu plait please pls por put s say te that the this un version
    vous way you""",
)


def is_thanks(message: str) -> bool:
    return "?" not in message and bool(THANKS.fullmatch(_words(message)))


def asks_for_shorter(message: str) -> bool:
    return bool(SHORTER.fullmatch(_words(message)))


def _words(message: str) -> str:
    words = re.findall(r"\w+", fold(message)) if len(message) <= MAX_CHARACTERS else []
    return "".join(f"{word} " for word in words)
