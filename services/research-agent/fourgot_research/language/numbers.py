"""Numbers that are written in words."""


def with_digits(text: str, language: str | None = "en") -> str:
    """With "21" for "twenty-one". Text in a language that the library lacks is left as it is."""
    from text_to_num import alpha2digit

    try:
        return str(alpha2digit(text, language or "en", 0))
    except ValueError:
        return text
