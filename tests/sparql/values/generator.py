"""Random expressions over money, dates, durations and text. Most have a value, and some do not."""

import re
from random import Random


def _typed(datatype, texts):
    return [f'"{text}"^^xsd:{datatype}' for text in texts.split()]


ODD = [
    "<urn:x:node>",
    '"chat"@fr',
    '"12.50"',
    '"x"^^<urn:x:unit>',
    '"0.1"^^xsd:float',
    '"a b"^^xsd:token',
    '"urn:x:node"^^xsd:anyURI',
    '"many"^^xsd:integer',
    '"300"^^xsd:byte',
    '"2026-02-30"^^xsd:date',
    '"--02-29"^^xsd:gMonthDay',
    '"2026-03+02:00"^^xsd:gYearMonth',
    *_typed("gYear", "1990 2026Z"),
    *_typed("double", "NaN INF -0 2.5e2 0.1 -2.5 1e300 -0.4 19.99 0.49999999999999994"),
    *_typed("duration", "P1Y P12M P30D P1M P1Y2M3DT4H -P1M1D"),
]
ZONES = ["", "", "Z", "+01:00", "-05:00", "+05:30", "+14:00"]
TEXTS = [
    *("", "EUR", "eur", "EUR\\n", "INV-2026", "Müller", "Zoë 😀", "a,b", " 12 ", "1x50", "1.50"),
    *("DE89 3704", "a\\rb", "USD 40", "true", "2026-03-01", "ΟΔΟΣ", "straße"),
]
PATTERNS = [
    *('"^[A-Z]{3}$"', '"[a-z]+"', r'"\\d+"', r'"^\\p{L}+$"', r'"\\s"', '"a.b"', '"1.50"'),
    *('"([A-Z]+)-([0-9]+)"', '"[a-z-[aeiou]]"', '"U|R$"', r'"(.)\\1"', '"E U"'),
]
FLAGS = ['""', '""', '"i"', '"s"', '"m"', '"x"', '"q"']

FORMS = {
    "money": [
        *(f"({{money}} {sign} {{money}})" for sign in "++--**//"),
        "({money} - {money} - {money})",
        "({money} / {money} * {money})",
        "(-{money})",
        *(f"{name}({{money}})" for name in ("ABS", "ROUND", "CEIL", "FLOOR")),
        *(f"xsd:{name}({{money}})" for name in ("integer", "decimal")),
        "xsd:decimal({text})",
        "STRLEN({text})",
        *(f"{name}({{date}})" for name in ("YEAR", "MONTH", "DAY")),
        *(f"{name}({{instant}})" for name in ("YEAR", "DAY", "HOURS", "MINUTES", "SECONDS")),
        "({span} / {span})",
        "IF({test}, {money}, {money})",
    ],
    "date": [
        *(f"({{date}} {sign} {{{by}}})" for sign in "+-" for by in ("span", "months")),
        "({span} + {date})",
        "xsd:date({instant})",
    ],
    "instant": [
        *(f"({{instant}} {sign} {{{by}}})" for sign in "+-" for by in ("span", "months")),
        "xsd:dateTime({date})",
    ],
    "time": ["({time} + {span})", "({time} - {span})", "xsd:time({instant})"],
    "span": [
        *(f"({{{kind}}} - {{{kind}}})" for kind in ("date", "instant", "time", "span")),
        "({span} + {span})",
        "({span} * {count})",
        "TIMEZONE({instant})",
    ],
    "months": ["({months} + {months})", "({months} - {months})", "({months} * {count})"],
    "text": [
        "CONCAT({text}, {text})",
        *(f"{name}({{text}})" for name in ("UCASE", "LCASE", "ENCODE_FOR_URI")),
        *(f"{name}({{text}}, {{text}})" for name in ("STRBEFORE", "STRAFTER")),
        "SUBSTR({text}, {count})",
        "SUBSTR({text}, {count}, {count})",
        'REPLACE({text}, {pattern}, "<$0>", {flags})',
        *(f"STR({{{kind}}})" for kind in ("money", "date", "instant", "span")),
    ],
    "test": [
        *(
            f"({{{kind}}} {sign} {{{kind}}})"
            for kind in ("money", "date", "instant", "time", "span", "months", "text")
            for sign in ("=", "!=", "<", ">=")
        ),
        *(f"{name}({{text}}, {{text}})" for name in ("CONTAINS", "STRSTARTS", "STRENDS")),
        *["REGEX({text}, {pattern}, {flags})"] * 4,
        "({test} && {test})",
        "({test} || {test})",
        "(!{test})",
    ],
}
SPARQL_ONLY = {
    "money": [
        "COALESCE({money}, {money})",
        "xsd:double({any})",
        "IF({any}, 1, 0)",
        "xsd:decimal({any})",
        "xsd:integer({any})",
        "ROUND({any})",
    ],
    "instant": ["ADJUST({instant}, {span})", "(+{instant})", "xsd:dateTime({any})"],
    "date": ["xsd:date({any})"],
    "time": ["xsd:time({any})"],
    "span": ["(-{span})", "({span} / {money})"],
    "text": [
        *(
            "STR({any})",
            "xsd:string({any})",
            "LANG({any})",
            "TZ({instant})",
            "MD5({text})",
            "STR(DATATYPE({any}))",
        ),
        'REPLACE({text}, {pattern}, "$1_$2")',
        *(
            "STRLANG({text}, 'en')",
            "STRDT({text}, xsd:decimal)",
            "STR(IRI(CONCAT('urn:', {text})))",
        ),
    ],
    "test": [
        *(f"({{any}} {sign} {{any}})" for sign in ("=", "!=", "<=", ">")),
        *(f"{name}({{any}})" for name in ("isNumeric", "isLiteral", "isIRI", "xsd:boolean")),
        "sameTerm({any}, {any})",
        "({money} IN ({money}, {money}))",
        "({instant} NOT IN ({instant}, {any}))",
        "LANGMATCHES(LANG({any}), 'FR')",
    ],
}


class Generator:
    """With `wild`, it also uses what XPath lacks, very long numbers, and operands of any kind."""

    def __init__(self, seed, wild=True):
        self.chance, self.wild = Random(seed), wild

    def case(self, depth=3):
        """An expression over some variables, and the value of each."""
        self.values = {}
        return self._expression(self.chance.choice(list(FORMS)), depth, True), self.values

    def _expression(self, kind, depth, is_root=False):
        chance = self.chance
        if kind in ("pattern", "flags"):
            return self._operand(chance.choice(PATTERNS if kind == "pattern" else FLAGS))
        if kind == "any" or (self.wild and chance.random() < 0.03):
            if chance.random() < 0.5:
                return self._operand(chance.choice(ODD))
            kind = chance.choice(list(FORMS))
        if kind == "count" or not (is_root or (depth and chance.random() < 0.5)):
            return self._operand(self.value(kind))
        form = chance.choice(FORMS[kind] + (SPARQL_ONLY.get(kind, []) if self.wild else []))
        return re.sub(r"\{(\w+)\}", lambda hole: self._expression(hole[1], depth - 1), form)

    def _operand(self, value):
        if self.chance.random() < 0.3:
            return f"({value})" if value[0] == "-" else value
        name = f"?v{len(self.values)}"
        self.values[name] = value
        return name

    def value(self, kind):
        chance = self.chance
        pick, zone = chance.choice, chance.choice(ZONES)
        day = pick(["2026-03-01", "2026-03-02", "2026-01-31", "2024-02-29", "1999-12-31"])
        last = "23:59:59.5" if self.wild else "23:59:59"  # elementpath errs on a negative fraction.
        clock = pick(["00:00:00", "09:00:00", "10:00:00", last, "18:30:00"])
        match kind:
            case "money":
                cents = f"{chance.randint(-500, 5000)}.{chance.randrange(100):02}"
                usual = [
                    cents,
                    cents,
                    cents,
                    "0",
                    "0.00",
                    "3",
                    "8",
                    "1.0375",
                    "2.5",
                    "-2.5",
                    "1.19",
                ]
                long = ["0.0174532925199432957692", "9223372036854775807", f"1{'0' * 25}.5"]
                return pick(usual + long * self.wild)
            case "count":
                return str(chance.randint(-1, 5))
            case "date" | "time":
                return f'"{day if kind == "date" else clock}{zone}"^^xsd:{kind}'
            case "instant":
                return f'"{day}T{pick([clock] * 9 + ["24:00:00"])}{zone}"^^xsd:dateTime'
            case "span":
                spans = "P1D PT24H P30D PT90M -PT1H PT0S P7DT12H PT0.25S PT1H"
                return pick(_typed("dayTimeDuration", spans))
            case "months":
                return pick(_typed("yearMonthDuration", "P1M P1Y P12M -P13M P0M P6M"))
            case "text":
                return f'"{pick(TEXTS)}"'
        return pick(["true", "false"])
