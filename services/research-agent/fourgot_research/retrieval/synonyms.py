"""Everyday English words, and the words that pages use in their place.

The ranker knows these and many more, but it reads only the passages that words have picked.
"""

from fourgot_research.language.words import terms

GROUPS = """
    big bigger biggest large larger largest size wide diameter maximum
    max maximum limit upper highest high range biggest largest longest latest
    min minimum lowest low least smallest earliest range
    long longer longest length duration
    tall taller tallest height high
    heavy heavier lighter weigh weight mass
    fast faster fastest quick quickly speed
    far distance
    old age born
    hot cold warm temperature degrees
    precise precision accurate accuracy resolution
    cost price priced fee cheap cheaper expensive
    safe safety secure security dangerous risk
    benefit advantage pros upside
    downside drawback disadvantage cons
    need require requirement ingredient
    kind type sort
    make create build generate
    save write store export dump
    load read import open
    parse decode deserialize
    see show list display view print
    enable activate enter
    stop disable deactivate quit exit
    remove delete uninstall erase
    change modify edit alter convert
    update upgrade
    newest latest recent
    fix repair solve
    check validate verify test
    start begin launch
    buy purchase
    die died death dead killed fatal
    win won winner beat
    folder directory
    cancel abandon scrap
    allow permit legal
    ban prohibit forbid illegal
    bad harmful damage hurt
    cause reason
    treat cure remedy therapy
    found founder establish invent
    boss chief ceo president leader
    staff employee worker
    population resident inhabitant
    kid child children
    doctor physician
    car vehicle
    film movie
    photo picture image
    wifi wireless
    app application program software
"""

PHRASES = {
    "turn on": "enable",
    "switch on": "enable",
    "turn off": "disable",
    "switch off": "disable",
    "get out of": "exit",
    "get into": "enter",
    "get rid of": "remove",
    "set up": "configure",
    "back up": "backup",
    "come out": "release",
}
# Common in questions, and seldom in their answers.
FILLERS = set(
    terms("get got make made use tell please someone something somewhere else way want know really")
)

SYNONYMS: dict[str, set[str]] = {}
for group in map(terms, GROUPS.splitlines()):
    for term in group:
        SYNONYMS.setdefault(term, set()).update(set(group) - {term})
