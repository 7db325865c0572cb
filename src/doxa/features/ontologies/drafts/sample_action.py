"""An action on the first class that has a key, so that a draft has rules to try and to copy."""

import json
from string import Template

from doxa.features.ontologies.drafts.links import keyed_classes
from doxa.features.ontologies.drafts.outline import Outline, singular, unused
from doxa.features.ontologies.drafts.turtle import Writer
from doxa.rdf.vocabulary import XSD

_COMMENT = (
    "# A sample action. Make it your own, or delete it with examples/refused/unknown-id.json."
)

_ACTION = Template("""\
$p:$Action a doxa:ActionClass ; rdfs:comment "Adjust one $Class." .

$p:${Action}Shape a sh:NodeShape ;
    sh:targetClass $p:$Action ;
    sh:property [
        sh:path $p:$record ; sh:class $p:$Class ; sh:minCount 1 ; sh:maxCount 1 ;
        sh:message "Give the id of one stored $Class." ] .""")

_LIMIT = Template('''\
$p:${Action}Amount a sh:NodeShape ;
    sh:targetClass $p:$Action ;
    sh:property [
        sh:path $p:$amount ; sh:datatype xsd:decimal ; sh:minCount 1 ; sh:maxCount 1 ;
        sh:minExclusive 0 ; sh:message "Give one amount above 0." ] .

# A SPARQL constraint selects what is wrong.

$p:${Action}Limit a sh:NodeShape ;
    sh:targetClass $p:$Action ;
    sh:sparql [
        sh:message "The amount is {?value}, and the $name of {?record} is only {?limit}." ;
        sh:select """
            SELECT $$this ?value ?record ?limit {
                $$this $p:$record ?record ; $p:$amount ?value .
                OPTIONAL { ?record $limit ?stated }
                BIND (COALESCE(?stated, 0) AS ?limit)
                FILTER (isNumeric(?value) && ?value > ?limit)
            }""" ] .''')


def sample_action(outline: Outline, writer: Writer) -> dict[str, str]:
    """Its files, if any class has a key."""
    if not (shape := next(iter(keyed_classes(outline)), None)):
        return {}
    action = unused(outline.names, f"Adjust{shape.name}")
    record = unused(outline.names, singular(shape.name), f"{singular(shape.name)}_id")
    amount = unused({*outline.names, record}, "amount")
    names = {
        "p": writer.prefix,
        "Class": shape.name,
        "Action": action,
        "record": record,
        "amount": amount,
    }
    unknown = -1 if shape.properties[shape.key[0]].datatype == XSD.integer else "no-such-id"
    blocks, example = [_ACTION.substitute(names)], {"@type": action, record: unknown}
    sums = (p for p in shape.properties.values() if p.datatype == XSD.decimal and p.max_count == 1)
    if found := next(sums, None):
        path = writer.path(shape, found.name)
        blocks.append(_LIMIT.substitute(names, limit=path, name=path.partition(":")[2]))
        example[amount] = 1
    return {
        "actions.ttl": writer.file(_COMMENT, blocks),
        "examples/refused/unknown-id.json": json.dumps(example) + "\n",
    }
