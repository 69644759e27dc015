"""Tells "sha256 hello", which wants a digest, from "sha256 in python", which wants to read about one."""

import re

QUOTED = re.compile(r"\"(.*)\"|'(.*)'|“(.*)”|‘(.*)’", re.DOTALL)
ABOUT_THE_TOPIC = re.compile(
    r"""(?<!\S)(
        vs\.? | versus | how | why | what | meaning | explained | algorithm | example | tutorial | online
      | tool | generator | calculator | converter | (en|de)cod(e|er|ing) | (en|de)crypt\w* | crack\w*
      | collisions? | hash\w* | checksum | sum | length | size | secur(e|ity) | broken | file | image
      | string | library | command | function | error | python | java | javascript | js | node(js)? | php
      | go(lang)? | rust | ruby | c | c\+\+ | c\# | sql | bash | powershell | linux | windows | mac(os)?
      | openssl | site:\S+
    )(?!\S)""",
    re.IGNORECASE | re.VERBOSE,
)


def operand(text: str) -> str | None:
    """The text to work on. Whatever stands in quotes is taken exactly."""
    text = text.strip()
    if QUOTED.fullmatch(text):
        return text[1:-1]
    return None if ABOUT_THE_TOPIC.search(text) else text
