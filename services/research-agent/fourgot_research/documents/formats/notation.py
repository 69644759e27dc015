"""Raised and lowered text, and formulas, on one line as people type them. Without it, 10^6 would read 106."""

import re

from lxml.etree import _Element as Element

SIMPLE = re.compile(r"[-+−]?[\w.]*\w[-+−]?|\(.*\)|\W")
NO_EXPONENT = re.compile(r"st|nd|rd|th|è?re|er|è?me|TM|\[.*\]|\W*")
RELATIONS = ("=", "<", ">", "≤", "≥", "≈", "≠")
MATHML = {
    "mfrac": "{}/{}",
    "msup": "{}^{}",
    "msub": "{}_{}",
    "msubsup": "{}_{}^{}",
    "munder": "{}_{}",
    "munderover": "{}_{}^{}",
    "mroot": "{}^(1/{})",
}
# Office's formulas, by the names of their parts.
OMML = {
    "f": "{num}/{den}",
    "sSup": "{e}^{sup}",
    "sSub": "{e}_{sub}",
    "sSubSup": "{e}_{sub}^{sup}",
    "limLow": "{e}_{lim}",
    "limUpp": "{e}^{lim}",
}


def superscript(text: str, before: str, after: str) -> str:
    if after.startswith(("/", "⁄")) and text.isdigit() and after[1:2] in "0123456789":  # a numerator
        return f" {text}" if before[-1:].isdigit() else text
    if NO_EXPONENT.fullmatch(text):
        return text
    return f"^{_grouped(text)}" + " " * after[:1].isdigit()


def subscript(text: str, before: str, after: str) -> str:
    is_plain = before.endswith(("/", "⁄")) or (text.isdigit() and not before[-1:].isdigit())  # 1/2, H2O
    return (text if is_plain else f"_{_grouped(text)}") + " " * after[:1].isdigit()


def mathml(element: Element) -> str:
    if element.tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    parts = [mathml(child) for child in element]
    pattern = MATHML.get(str(element.tag), "")
    if pattern and pattern.count("{}") == len(parts):
        return pattern.format(*map(_grouped, parts))
    text = (element.text or "").strip()
    if element.tag == "mo" and text in RELATIONS:
        return f" {text} "
    for child, part in zip(element, parts, strict=True):
        apart = element.tag in ("mtable", "mtr") or (text[-1:].isdigit() and part[:1].isdigit())
        text += " " * apart + part + (child.tail or "").strip()
    text = re.sub("[\u2061-\u2064]", " ", text)  # invisible operators
    return {"msqrt": f"√{_grouped(text)}", "mfenced": f"({', '.join(parts)})"}.get(str(element.tag), text)


def omml(element: Element) -> str:
    def symbol(name: str, default: str) -> str:
        found = element.find(f"{element.tag!s}Pr/{name}")
        return default if found is None else found.get("val", "")

    written = [(str(child.tag), omml(child)) for child in element if child.tag != "del"]
    parts = {name: _grouped(text) for name, text in written if text}
    bodies = [text for name, text in written if name in ("e", "mr")]
    match element.tag:
        case "t":
            return "".join(f" {each} " if each in RELATIONS else each for each in element.text or "")
        case str(tag) if tag in OMML:
            return re.sub(r"\{(\w+)}", lambda name: parts.get(name[1], ""), OMML[tag])
        case "rad":
            return f"{parts.get('e', '')}^(1/{parts['deg']})" if "deg" in parts else f"√{parts.get('e', '')}"
        case "d":
            return symbol("begChr", "(") + symbol("sepChr", "|").join(bodies) + symbol("endChr", ")")
        case "nary":
            limits = "".join(
                mark + parts[name] for mark, name in (("_", "sub"), ("^", "sup")) if name in parts
            )
            return f"{symbol('chr', '∫')}{limits} {' '.join(bodies)}"
        case "m" | "eqArr" | "mr":
            return (", " if element.tag == "mr" else "; ").join(bodies)
    line = ""
    for name, text in written:
        line += " " * (line[-1:].isdigit() and name == "f") + text + " " * (name == "fName")
    return line


def _grouped(text: str) -> str:
    return text if SIMPLE.fullmatch(text) and ")" not in text[:-1] else f"({text})"
