"""How people group a sum, where that is not how a program would. Brackets are put in to show it."""

import re

from fourgot_search.oracles._reading.numbers import DIGITS, SCALES

NUMBER = rf"[$€£¥]?{DIGITS}"
WHOLE = r"(?<![\d.,/⁄])(\d+)"
END = r"(?![\d/!^]|[.,]\d)"
PERCENT = r" ?(?:%|percent|per cent)"
# Beside these it matters whether a fraction is one number: after them, and before them.
BINDING_FIRST = re.compile(r"(?:(?:[/^%]|\*\*|[a-z]{2}\d*) |÷ ?)$")
LOOSE_WORDS = re.compile(r"\b(?:plus|minus|times) $")
BINDING_NEXT = re.compile(rf" (?:\^|\*\*|(?:squared|cubed|to the|raised|off?|{'|'.join(SCALES)})\b)")

MIXED = re.compile(rf"(?<![\d.,/^])(\d+) (\d+)[/⁄](\d\d?){END}")
FRACTION = re.compile(rf"{WHOLE}(?:⁄(\d+)|/(\d+){END}| ?/ ?(\d+)(?= off? ))")
PERCENT_OF = re.compile(rf"(?<=\d)% (?={NUMBER})")
INNER_PERCENT = re.compile(rf"(?<![^ ])({DIGITS}{PERCENT} off? {NUMBER})(?=$| [-+] )")
BARE_ARGUMENT = re.compile(
    rf"(sqrt|root of|sin|cos|tan|log|ln) ({DIGITS})(?= ?(?:[-+x×]|\*(?!\*)|plus|minus|times))"
)

TIGHT_EXPONENT = re.compile(rf"(?:\^|\*\*)-?(\d)/(\d){END}")
PRODUCT_IN_DIVISOR = re.compile(rf"[/÷] ?{DIGITS} ?(?:\(|pi|π|sqrt|√)")
SMALL_REMAINDER = re.compile(r"(?<![\d.,^)])(\d+)(?:%| % ?)(\d+)(?![\d.,])")
PERCENT_PLUS = re.compile(rf"{DIGITS}{PERCENT} ?[-+] ?{NUMBER}")


def is_in_doubt(text: str) -> bool:
    """As are 9^1/2, 6/2(1+2), 15 % 80 and 10% + 100: people mean different things by them."""
    return bool(
        any(
            int(top) < int(bottom) and (top, bottom) != ("2", "4")
            for top, bottom in TIGHT_EXPONENT.findall(text)
        )
        or PRODUCT_IN_DIVISOR.search(text)
        or ((pair := SMALL_REMAINDER.fullmatch(text)) and int(pair[1]) < int(pair[2]))
        or PERCENT_PLUS.fullmatch(text)
    )


def grouped(text: str) -> str:
    text = text.replace(" : ", " ÷ ")  # as it is written at school in much of Europe
    text = MIXED.sub(
        lambda mixed: f"({mixed[1]} + {mixed[2]}/{mixed[3]})" if int(mixed[2]) < int(mixed[3]) else mixed[0],
        text,
    )
    text = FRACTION.sub(_fraction, text)
    text = BARE_ARGUMENT.sub(r"\1 (\2)", PERCENT_OF.sub("% of ", text))
    if not INNER_PERCENT.fullmatch(text):
        text = INNER_PERCENT.sub(r"(\1)", text)
    return text.replace("^ (", "^(")


def _fraction(fraction: re.Match[str]) -> str:
    before, after = fraction.string[: fraction.start()], fraction.string[fraction.end() :]
    written = f"{fraction[1]}/{fraction[fraction.lastindex or 0]}"
    if before.endswith("(") and after.startswith(")"):
        return written
    is_one_number = (
        fraction[2]  # it was typed as one sign, such as ½
        or (BINDING_FIRST.search(before) and not LOOSE_WORDS.search(before))
        or (BINDING_NEXT.match(after) and not before.endswith(("^", "**", "√")))
    )
    return f"({written})" if is_one_number else fraction[0]
