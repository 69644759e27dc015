"""LaTeX as MathML, which browsers draw with no script and no font to load."""

import html
import re
from xml.etree import ElementTree

import nh3

MAX_LENGTH = 2000
DEFINES_MACRO = re.compile(r"\\(?:def|newcommand|newenvironment|DeclareMathOperator)")  # they can multiply
COMMAND = re.compile(r"\\[a-zA-Z]+")
ALIGNED = re.compile(r"\{(?:aligned|align\*?|gathered)\}")  # the converter knows these best as `split`
TAGS = (
    "math mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle msub msubsup msup "
    "mtable mtd mtext mtr munder munderover"
)
ATTRIBUTES = "accent columnalign display displaystyle fence form linethickness mathvariant stretchy"

# LaTeX can also ask for links, colours and sizes.
_cleaner = nh3.Cleaner(tags=set(TAGS.split()), attributes={"*": set(ATTRIBUTES.split())})


def to_mathml(tex: str, *, display: bool) -> str | None:
    """None for a formula that cannot be converted."""
    from latex2mathml.converter import convert_to_element

    if len(tex) > MAX_LENGTH or DEFINES_MACRO.search(tex):
        return None
    tex = ALIGNED.sub("{split}", tex)
    try:
        math = convert_to_element(tex, display="block" if display else "inline")
    except Exception:  # its errors have no common base
        return None
    for element in math.iter():
        if element.tag == "mi" and COMMAND.fullmatch(element.text or ""):  # one that it does not know
            return None
        element.text = element.text and html.unescape(element.text)  # it writes symbols as entities
    return _cleaner.clean(ElementTree.tostring(math, encoding="unicode"))
