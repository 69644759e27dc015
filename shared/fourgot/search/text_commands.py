"""Queries that hand over a text to be hashed or encoded. It may be a secret, so they stay on this instance.

"sha256 hello" is one. "sha256 in python" wants to read about the topic, and is an ordinary search.
"""

import re
from typing import NamedTuple

from fourgot.config import Config
from fourgot.messages.search import SearchRequest

FLAGS = re.IGNORECASE | re.ASCII | re.DOTALL
ENCODING = "base64|hex|url|html|rot13"
# By the oracle that answers them. What follows the verb is the text.
VERBS = {
    "hashes": re.compile(
        r"(?:(?:what is |what's |calculate )?(?:the )?(?=\S+ (?:hash )?of ))?"
        r"(md5|sha-?(?:1|224|256|384|512)|sha3-(?:224|256|384|512)|blake2[bs])(?:sum| hash)?"
        r"(?:(?: of|:)? |:|(?=\())",
        FLAGS,
    ),
    "encodings": re.compile(
        rf"((?:{ENCODING}) ?(?:en|de)code|(?:en|de)code (?:{ENCODING})|base64|rot13)(?::? |:|(?=\())", FLAGS
    ),
}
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
# A long word of letters and digits that names no algorithm, as in "md5 of the string hunter2".
LIKE_A_SECRET = re.compile(
    r"(?<!\S)(?!sha|md5|blake|base\d|utf|crc|aes|pbkdf|argon|hmac|python|site:)(?=\S*[\d=])(?=\S*[a-z])\S{6,}",
    re.IGNORECASE,
)


class TextCommand(NamedTuple):
    oracle: str
    verb: str  # in lower case, such as "sha256" or "base64 decode"
    text: str


def read_command(query: str) -> TextCommand | None:
    """Whatever stands in quotes is taken exactly."""
    for oracle, pattern in VERBS.items():
        if (verb := pattern.match(query)) and (text := query[verb.end() :].strip()):
            if verb[0] == verb[1] and text.endswith(")"):  # md5(text)
                text = text[1:-1]
            if QUOTED.fullmatch(text):
                return TextCommand(oracle, verb[1].lower(), text[1:-1])
            is_question = ABOUT_THE_TOPIC.search(text) and not LIKE_A_SECRET.search(text)
            return None if is_question else TextCommand(oracle, verb[1].lower(), text)
    return None


def local_oracle(search: SearchRequest, config: Config) -> str | None:
    """The oracle that alone may see this search, if it is a command. No engine or plugin then does."""
    if search.web or not (command := read_command(search.query)):
        return None
    settings = config.oracle.get(command.oracle)
    return command.oracle if settings is None or settings.enabled else None


def may_become_command(typed: str) -> bool:
    """Whether more typing could make it one, as "sha256 go" becomes "sha256 gopher1"."""
    return any(pattern.match(typed) for pattern in VERBS.values())
