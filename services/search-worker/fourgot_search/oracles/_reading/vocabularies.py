"""What each language needs beyond Babel's names. A word's case, accents and hyphens make no difference."""

import re
from typing import NamedTuple

from fourgot_search.oracles._reading.days import WEEKDAYS
from fourgot_search.oracles._reading.places import fold_name


class Vocabulary(NamedTuple):
    """In the order in which they are applied."""

    days: dict[str, str]
    questions: dict[str, str]  # patterns of whole questions, whose `subject` is kept as it is
    idioms: dict[str, str]  # patterns that must go before numbers in words become digits
    words: dict[str, str]
    grammar: dict[str, str]  # patterns that mend the order of the English words
    cues: str  # further words that suggest the language


def _table(written: str, weekdays: str = "") -> dict[str, str]:
    """From entries such as "english: word, other word", parted by bars or lines."""
    entries = [entry.strip().split(":") for entry in re.split(r"[|\n]", written.strip())]
    entries += [[english, name] for english, name in zip(WEEKDAYS, weekdays.split(), strict=False)]
    return {fold_name(phrase): english for english, phrases in entries for phrase in phrases.split(",")}


DAY = rf"(?:(?:this |next )?(?:today|tomorrow|day after tomorrow|weekend|week|{'|'.join(WEEKDAYS)}))"
WEATHER, TIME, DEFINE = "weather in {subject} {day}", "time in {subject}", "define {subject}"
FRACTIONS = {r"(\d) 1⁄([34]) of": r"\1⁄\2 of"}  # "zwei Drittel von"

ENGLISH = Vocabulary(
    days={},
    questions={},
    idioms={r"^one plus (?=\d)": "oneplus ", r"\bseconds?\b": "s", r"\bhalf (?=\d)": "half of "},
    words=_table("""
        1⁄2 of: half of, a half of | 1⁄3 of: a third of, third of | 1⁄4 of: a quarter of, quarter of
        2 *: twice | 1⁄2: and a half
    """),
    grammar={r"(\d+) (?:3rds?|thirds?) of": r"\1⁄3 of", r"(\d+) (?:quarters of|1⁄4 of)": r"\1⁄4 of"},
    cues="""
        half third thirds quarter quarters zero one two three four five six seven eight nine ten eleven twelve
        thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy
        eighty ninety hundred thousand
    """,
)
GERMAN = Vocabulary(
    days=_table(
        """
        today: heute, heute abend | tomorrow: morgen, morgen früh | day after tomorrow: übermorgen
        next: nächsten, nächster, nächstes, am nächsten | this: diesen, dieses, kommenden
        next week: nächste woche, kommende woche | week: diese woche
        weekend: wochenende | saturday: sonnabend | now: jetzt, gerade, aktuell | days: tage
        """,
        "montag dienstag mittwoch donnerstag freitag samstag sonntag",
    ),
    questions={
        rf"(?:wie (?:ist|wird) das |das )?(?:wetter(?:vorhersage|bericht)?|regnet es|temperatur(?= in))"
        rf"(?: (?:am |für )?(?P<day>{DAY}))?(?: in| für)? (?P<subject>.+?)(?: am| für)?(?P<later> {DAY})?": (
            WEATHER + "{later}"
        ),
        rf"(?P<subject>.+?) wetter(?: am)?(?: (?P<day>{DAY}))?": WEATHER,
        r"(?:wie (?:spät|viel uhr) ist es|wieviel uhr ist es|(?:aktuelle )?(?:uhr|orts)?zeit(?= in)|uhrzeit)"
        r"(?: now)?(?: in(?: de[rn])?)? (?P<subject>(?!now).+)": TIME,
        r"(?:was bedeutet|was heißt|bedeutung von|definiere) (?P<subject>.+)": DEFINE,
    },
    idioms={
        r"\b(?:anderthalb|eineinhalb)\b": "1.5",
        r"\bgrad (?=[cf])": "°",
        r"(?<=\w\w\w)(?<!wechsel)kurs\b": " kurs",
    },
    words=_table("""
        what is: was ist, was sind, was ergibt, berechne, rechne
        how many: wie viel, wie viele, wieviel, wieviele | is: ist, sind, ergibt, entspricht, entsprechen, hat
        1: ein, eine, einem, einer, einen | and: und | +: plus | -: minus | *: mal | /: geteilt durch, durch
        ^: hoch | squared: zum quadrat, im quadrat
        sqrt: wurzel aus, wurzel von, wurzel, quadratwurzel aus, quadratwurzel von | %: prozent | of: von
        off: rabatt auf | 1⁄2 of: hälfte von | 1⁄3: drittel | 1⁄4: viertel
        :die, der, das, dem, es, noch, um, umrechnen | million: millionen, mio
        billion: milliarde, milliarden | in: in, nach, zu | degrees: grad
        binary: binär | decimal: dezimal | ft: fuß
        kg: kilo | pound: pfund | usd: dollar | km/h: stundenkilometer | tbsp: el | tsp: tl
        exchange rate: wechselkurs, kurs | time difference: zeitunterschied, zeitverschiebung | h: uhr
        what time is it: wie spät ist es, wie viel uhr ist es, uhrzeit | days: tagen | weeks: wochen
        between: zwischen | until: bis, bis zum | since: seit | before: vor | from: ab, vom
        what day is: welcher tag ist, welcher wochentag ist
        what day was: welcher tag war, welcher wochentag war | christmas: weihnachten
        christmas eve: heiligabend | new year: neujahr | new years eve: silvester
    """),
    grammar={
        r"^before (\d+ (?:day|week)s?)$": r"\1 ago",
        r"^in (\d+ (?:day|week)s?)$": r"\1 from today",
        r"^how many is ": "",
        r"^how many (days|weeks) is ": r"how many \1 ",
        **FRACTIONS,
    },
    cues="""
        wetter wettervorhersage wetterbericht regnet temperatur spat zeit ortszeit bedeutet heisst bedeutung
        definiere viel viele halfte quadrat rabatt welcher dollarkurs eurokurs frankenkurs pfundkurs
    """,
)
FRENCH = Vocabulary(
    days=_table(
        """
        today: aujourd'hui, ce soir | tomorrow: demain, demain matin | day after tomorrow: après-demain
        weekend: ce week-end, ce weekend, week-end | now: maintenant, actuellement | days: jours
        next monday: lundi prochain | next tuesday: mardi prochain | next wednesday: mercredi prochain
        next thursday: jeudi prochain | next friday: vendredi prochain | next saturday: samedi prochain
        next sunday: dimanche prochain | next week: la semaine prochaine, semaine prochaine
        week: cette semaine
        """,
        "lundi mardi mercredi jeudi vendredi samedi dimanche",
    ),
    questions={
        r"(?:(?:quelle est )?(?:la )?m[ée]t[ée]o|quel temps (?:fait|fera)[- ](?:t[- ])?il"
        r"|va[- ]t[- ]il pleuvoir)"
        rf"(?: (?:de |pour )?(?P<day>{DAY}))?(?: [àa]| en| de| pour| sur)? (?P<subject>.+?)(?: pour)?"
        rf"(?P<later> {DAY})?": WEATHER + "{later}",
        rf"(?P<subject>.+?) m[ée]t[ée]o(?: (?P<day>{DAY}))?": WEATHER,
        r"(?:quelle heure (?:est[- ]il|il est)|il est quelle heure|(?:l')?heure(?: locale| actuelle)?)"
        r"(?: now)?(?: [àa]| en| aux?| de)? (?P<subject>(?!now|en |est).+)": TIME,
        r"(?:que (?:signifie|veut dire)|d[ée]finition de|signification de) (?P<subject>.+)": DEFINE,
    },
    idioms={
        r"\bpour ?cents?\b": "%",
        r"\bsecondes?\b": "s",
        r"\bd'": "de ",
        r"\bl'(?=euro)": "",
        r"\bdegr[ée]s? (?=[cf])": "°",
    },
    words=_table("""
        what is: combien font, combien fait, combien vaut, combien valent, calculer, calcule, convertir
        how many: combien de | is: font, fait, est, sont | 1: un, une | and: et | +: plus | -: moins
        *: fois, multiplié par | /: divisé par, sur | ^: puissance | squared: au carré | cubed: au cube
        sqrt: racine carrée de, racine de | of: de, du
        off: de réduction sur, de remise sur | 1⁄2 of: moitié de
        1⁄3: tiers | 1⁄4: quart, quarts | :le, la, les, y a-t-il | million: millions
        billion: milliard, milliards | in: en, à, vers, dans | degrees: degrés
        binary: binaire | hex: hexadécimal
        decimal: décimal | pound: livre, livres | gbp: livres sterling | usd: dollar, dollars | chf: francs
        exchange rate: taux de change, cours | time difference: décalage horaire
        what time is it: quelle heure est-il, quelle heure il est | days: jours | weeks: semaines
        between: entre | until: avant, jusqu'à, jusqu'au | since: depuis | after: après | ago: il y a
        what day is: quel jour est, quel jour sera | what day was: quel jour était | christmas: noël
        new year: nouvel an
    """),
    grammar={
        r"^ago (.+)": r"\1 ago",
        r"^in (\d+ (?:day|week)s?)$": r"\1 from today",
        r"\b1er\b": "1",
        **FRACTIONS,
    },
    cues="""
        meteo temps pleuvoir heure l'heure signifie veut definition signification combien divise multiplie
        racine moitie carre cube taux decalage jour cent pourcent reduction remise
    """,
)
SPANISH = Vocabulary(
    days=_table(
        """
        today: hoy, esta noche | tomorrow: mañana, mañana por la mañana | day after tomorrow: pasado mañana
        weekend: fin de semana | next: próximo, el próximo | now: ahora, ahora mismo
        next week: la próxima semana, próxima semana, la semana que viene | week: esta semana
        santo domingo: santo domingo | days: días
        """,
        "lunes martes miércoles jueves viernes sábado domingo",
    ),
    questions={
        r"(?:qu[ée] tiempo (?:hace|har[áa])|(?:el )?(?:clima|(?:pron[óo]stico del )?tiempo)|va a llover)"
        rf"(?: (?:para )?(?:el |este )?(?P<day>{DAY}))?(?: en| para| de)? (?P<subject>.+?)"
        rf"(?:(?: para)?(?: el| este)?(?P<later> {DAY}))?": WEATHER + "{later}",
        r"(?:qu[ée] hora es|(?:la )?hora(?: actual| local)?)(?: now)?(?: en| de) (?P<subject>.+)": TIME,
        r"(?:qu[ée] significa|significado de|definici[óo]n de) (?P<subject>.+)": DEFINE,
    },
    idioms={r"\bpor ?ciento\b": "%", r"\bsegundos?\b": "s", r"\bgrados? (?=f|celsius)": "°"},
    words=_table("""
        what is: cuánto es, cuánto son, calcular, calcula, convertir, pasar | how many: cuántos, cuántas
        is: es, son, hay en, tiene | 1: un, una | and: y | +: más | -: menos | *: por, multiplicado por
        /: dividido por, dividido entre, dividido | ^: elevado a | squared: al cuadrado | cubed: al cubo
        sqrt: raíz cuadrada de, raíz de | of: de, del | off: de descuento en, de descuento sobre
        1⁄2 of: mitad de | 1⁄3: tercio, tercios | 1⁄4: cuarto, cuartos | :el, la, las, hay, faltan, quedan
        million: millón, millones | in: en, a | degrees: grados
        binary: binario | usd: dólar, dólares | pound: libra, libras
        mxn: pesos mexicanos | celsius: grados centígrados
        exchange rate: tipo de cambio, cambio, cotización
        time difference: diferencia horaria | what time is it: qué hora es | days: días | weeks: semanas
        between: entre | until: hasta, para | since: desde | after: después de | ago: hace
        what day is: qué día es, qué día será | what day was: qué día fue | christmas: navidad
        christmas eve: nochebuena | new year: año nuevo | new years eve: nochevieja
    """),
    grammar={
        r"^ago (.+)": r"\1 ago",
        r"^(?:in|dentro of) (\d+ (?:day|week)s?)$": r"\1 from today",
        r"(?<=\d) between (?=\S+$)": " / ",
        **FRACTIONS,
    },
    cues="""
        tiempo clima llover hora significa significado definicion cuanto elevado cuadrado cubo raiz mitad
        ciento descuento diferencia dia
    """,
)
VOCABULARIES = {"en": ENGLISH, "de": GERMAN, "fr": FRENCH, "es": SPANISH}
