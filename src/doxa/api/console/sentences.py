"""The steps of a proof as plain sentences."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from doxa.api.console.wording import Names
from doxa.rdf.terms import Term, is_blank, is_literal
from doxa.rdf.vocabulary import OWL, RDF, RDFS
from doxa.reasoner.notation import atoms
from doxa.reasoner.rules import Atom

Step = Mapping[str, Any]

_VERBS = {
    RDFS.subClassOf: "is a kind of",
    RDFS.subPropertyOf: "is a special case of",
    RDFS.domain: "is only said of",
    RDFS.range: "only points at",
    OWL.sameAs: "is the same as",
    OWL.differentFrom: "is not the same as",
    OWL.equivalentClass: "means the same as",
    OWL.equivalentProperty: "means the same as",
    OWL.inverseOf: "is the reverse of",
    OWL.disjointWith: "shares no member with",
    OWL.onProperty: "is a condition on",
    OWL.hasValue: "asks for the value",
    OWL.someValuesFrom: "asks for at least one",
    OWL.allValuesFrom: "allows only",
    OWL.intersectionOf: "takes all of",
    OWL.unionOf: "takes any of",
    OWL.oneOf: "is one of",
    OWL.propertyChainAxiom: "is short for the chain",
    OWL.hasKey: "is told apart by",
}

_DEFINING = {
    *(OWL.onProperty, OWL.hasValue, OWL.someValuesFrom, OWL.allValuesFrom),
    *(OWL.intersectionOf, OWL.unionOf, OWL.oneOf),
}

_IS_A = "{s} is {a c}, and"
_NARROWER = "Whatever fits “{s}” also fits “{o}”, since"

# fmt: off
REASONS = {
    "cax-sco":  ("?c rdfs:subClassOf ?o", f"{_IS_A} every {{c}} is {{a o}}."),
    "cax-eqc1": ("?c owl:equivalentClass ?o", f"{_IS_A} that means the same as {{o}}."),
    "cax-eqc2": ("?o owl:equivalentClass ?c", f"{_IS_A} that means the same as {{o}}."),
    "cls-avf":  ("?c owl:onProperty ?q . ?u ?q ?s", "It is the {q} of {u}, where only {a o} is allowed."),
    "cls-hv1":  ("?s a ?c . ?c owl:onProperty ?p", f"{_IS_A} every one of those has this value."),
    "cls-hv2":  ("?o owl:onProperty ?q . ?s ?q ?v", "{s} has {v} as its {q}, which is all that this takes."),
    "cls-int1": ("", "{s} meets every one of the conditions for this."),
    "cls-int2": ("?s a ?c", f"{_IS_A} this is one of the conditions for that."),
    "cls-maxc2": ("?c owl:onProperty ?q . ?u ?q ?s", "Both are the {q} of {u}, which can have only one."),
    "cls-maxqc3": ("?c owl:onProperty ?q . ?u ?q ?s", "Both are the {q} of {u}, which can have only one of their kind."),
    "cls-maxqc4": ("?c owl:onProperty ?q . ?u ?q ?s", "Both are the {q} of {u}, which can have only one."),
    "cls-nothing1": ("", "OWL itself says so."),
    "cls-oo":   ("", "{s} is on the list of its members."),
    "cls-svf1": ("?o owl:onProperty ?q . ?o owl:someValuesFrom ?c . ?s ?q ?v", "{s} has {v} as its {q}, and that is {a c}."),
    "cls-svf2": ("?o owl:onProperty ?q . ?s ?q ?v", "{s} has {v} as its {q}, and any {q} will do."),
    "cls-thing": ("", "OWL itself says so."),
    "cls-uni":  ("?s a ?c", f"{_IS_A} that is one of the ways to be this."),
    "dt-type1": ("", "OWL itself says so."),
    "eq-ref":   ("", "Everything is the same as itself."),
    "eq-rep-o": ("?v owl:sameAs ?o", "This holds for {v}, which is another name for {o}."),
    "eq-rep-p": ("?q owl:sameAs ?p", "This holds with {q}, which is another name for {p}."),
    "eq-rep-s": ("?v owl:sameAs ?s", "This is true of {v}, which is another name for {s}."),
    "eq-schema": ("", "schema.org's terms mean the same with http and with https."),
    "eq-sym":   ("", "{o} is the same as {s}, and that holds both ways."),
    "eq-trans": ("?s owl:sameAs ?v . ?v owl:sameAs ?o", "Both are the same as {v}."),
    "prp-ap":   ("", "OWL itself says so."),
    "prp-dom":  ("?q rdfs:domain ?o", "{s} has a value for {q}, and only {a o} has one."),
    "prp-eqp1": ("?q owl:equivalentProperty ?p", "The two are linked by {q}, which means the same as {p}."),
    "prp-eqp2": ("?p owl:equivalentProperty ?q", "The two are linked by {q}, which means the same as {p}."),
    "prp-fp":   ("?u ?q ?s . ?u ?q ?o", "Both are the {q} of {u}, which can have only one."),
    "prp-ifp":  ("?q a owl:InverseFunctionalProperty . ?s ?q ?v", "Both have {v} as their {q}, which no two things share."),
    "prp-inv1": ("?q owl:inverseOf ?p", "{o} is linked to {s} by {q}, and {p} is that link read backwards."),
    "prp-inv2": ("?p owl:inverseOf ?q", "{o} is linked to {s} by {q}, and {p} is that link read backwards."),
    "prp-key":  ("?c owl:hasKey ?list", "They agree on all that tells one {c} from another."),
    "prp-rng":  ("?q rdfs:range ?o . ?u ?q ?s", "{u} points at {s} by {q}, which always points at {a o}."),
    "prp-spo1": ("?q rdfs:subPropertyOf ?p", "The two are linked by {q}, which is a special case of {p}."),
    "prp-spo2": ("", "A chain of links leads from {s} to {o}, and {p} is short for that chain."),
    "prp-symp": ("", "{o} is linked to {s} by {p}, which always goes both ways."),
    "prp-trp":  ("?s ?p ?v . ?v ?p ?o", "{s} leads to {v}, which leads to {o}, and {p} carries along such a chain."),
    "scm-avf1": ("", f"{_NARROWER} the first allows fewer values."),
    "scm-avf2": ("", f"{_NARROWER} the first restricts a wider property."),
    "scm-cls":  ("", "This is so for every class."),
    "scm-dom1": ("?s rdfs:domain ?c", "{s} is only said of {a c}, and every {c} is {a o}."),
    "scm-dom2": ("?s rdfs:subPropertyOf ?q", "{s} is a special case of {q}, which is only said of {a o}."),
    "scm-dp":   ("", "This is so for every property."),
    "scm-eqc1": ("", "The two mean the same, so each is a kind of the other."),
    "scm-eqc2": ("", "Each is a kind of the other."),
    "scm-eqp1": ("", "The two mean the same, so each is a special case of the other."),
    "scm-eqp2": ("", "Each is a special case of the other."),
    "scm-hv":   ("", f"{_NARROWER} the first asks for the same value of a narrower property."),
    "scm-int":  ("", "The second is one of the conditions for being the first."),
    "scm-op":   ("", "This is so for every property."),
    "scm-rng1": ("?s rdfs:range ?c", "{s} always points at {a c}, and every {c} is {a o}."),
    "scm-rng2": ("?s rdfs:subPropertyOf ?q", "{s} is a special case of {q}, which always points at {a o}."),
    "scm-sco":  ("?s rdfs:subClassOf ?c . ?c rdfs:subClassOf ?o", "Every {s} is {a c}, and every {c} is {a o}."),
    "scm-spo":  ("?s rdfs:subPropertyOf ?q . ?q rdfs:subPropertyOf ?o", "{s} is a special case of {q}, which is one of {o}."),
    "scm-svf1": ("", f"{_NARROWER} the first asks for a narrower kind of value."),
    "scm-svf2": ("", f"{_NARROWER} the first asks for a narrower property."),
    "scm-uni":  ("", "The first is one of the ways to be the second."),
}
"""For each rule, a pattern of its premises and a sentence. `?s ?p ?o` is the conclusion, and `{a c}`
is `?c` with its article."""
# fmt: on


def verb(fact: Step, names: Names) -> str | None:
    """Words for a property of RDF or OWL."""
    if fact["p"] == RDF.type:
        return f"is {_article(names.label(fact['o']))}"
    return _VERBS.get(fact["p"])


def is_definition(step: Step) -> bool:
    """Whether it only states a piece of a list or of an unnamed class, whose name says as much."""
    is_piece = step["p"] in (RDF.first, RDF.rest) or step["p"] in _DEFINING
    return is_piece and is_blank(step["s"]) and "graph" in step


def reason(step: Step, names: Names) -> str:
    """Why an inferred step holds."""
    if step["rule"] not in REASONS:
        pack, _, rule = step["rule"].partition("/")
        return (
            f"The {pack} pack's rule “{rule.replace('-', ' ')}” concludes this from what is below."
        )
    pattern, sentence = REASONS[step["rule"]]
    premises = [(it["s"], it["p"], it["o"]) for it in step.get("premises", ())]
    found = _match(atoms(pattern), premises, {f"?{part}": step[part] for part in "spo"})
    if found is None:
        return "This follows from other facts."
    if "?c" in found and is_blank(found["?c"]):
        sentence = sentence.replace("every {c}", "every one of those")

    def fill(blank: re.Match[str]) -> str:
        term = found[f"?{blank[2]}"]
        name = f"“{names.brief(term)}”" if is_literal(term) else names.label(term)
        return f"{_article(name)} {name}" if blank[1] else name

    return re.sub(r"\{(a )?(\w)\}", fill, sentence)


def _match(
    pattern: Sequence[Atom], premises: Sequence[Atom], known: dict[Term, Term]
) -> dict[Term, Term] | None:
    if not pattern:
        return known
    for premise in premises:
        tried = dict(known)
        if all(
            term == (tried.setdefault(part, term) if part[0] == "?" else part)
            for part, term in zip(pattern[0], premise, strict=True)
        ) and (found := _match(pattern[1:], premises, tried)):
            return found
    return None


def _article(name: str) -> str:
    """By the sound of a word, or of the first letter of one like HVAC."""
    return "an" if re.match(r"(?i:[aeio]|u(?!ni|se|su))|[FHLMNRSX][A-Z]+\b", name) else "a"
