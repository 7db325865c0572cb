"""Write an outline as Turtle that a person will go on to edit."""

import re
from collections.abc import Iterable, Iterator

from doxa.features.ontologies.drafts.outline import Outline, Property, Shape
from doxa.rdf.terms import literal
from doxa.rdf.vocabulary import PREFIXES, shorten

_WIDTH = 100


class Writer:
    def __init__(self, outline: Outline, prefix: str, namespace: str) -> None:
        self._outline, self.prefix = outline, prefix
        self._prefixes = {**PREFIXES, prefix: namespace}

    def file(self, comment: str, blocks: Iterable[str]) -> str:
        body = "\n\n".join(blocks)
        used = (p for p in sorted(self._prefixes) if re.search(rf"(?<!\w){p}:", body))
        prefixes = "".join(f"@prefix {p}: <{self._prefixes[p]}> .\n" for p in used)
        return f"{comment}\n\n{prefixes}\n{body}\n"

    def path(self, shape: Shape, name: str) -> str:
        return f"{self.prefix}:{self._outline.local_names(shape)[name]}"

    def blocks(self, shape: Shape) -> Iterator[str]:
        name = f"{self.prefix}:{shape.name}"
        said = [f"{name}Shape a sh:NodeShape"]
        if shape.is_class:
            yield self._class(shape, name)
            said.append(f"sh:targetClass {name}")
        if properties := [self._property(shape, found) for found in shape.properties.values()]:
            said.append("sh:property\n" + " ,\n".join(properties))
        yield " ;\n    ".join(said) + " ."

    def _class(self, shape: Shape, name: str) -> str:
        said = [f"{name} a {'doxa:ActionClass' if shape.tool else 'owl:Class'}"]
        if shape.tool:
            said.append(f"rdfs:label {literal(shape.tool)}")
        if shape.description:
            said.append(f"rdfs:comment {literal(shape.description)}")
        if paths := " ".join(self.path(shape, part) for part in shape.key):
            said.append(f"doxa:key {paths}" if len(shape.key) == 1 else f"doxa:key ( {paths} )")
        elif not shape.tool:
            said[0] = f"# No field looks like a key. Add a doxa:key if there is one.\n{said[0]}"
        return " ;\n    ".join(said) + " ."

    def _property(self, shape: Shape, found: Property) -> str:
        said = [f"sh:path {(path := self.path(shape, found.name))}"]
        if path != f"{self.prefix}:{found.name}":
            said.append(f"doxa:field {literal(found.name)}")
        if found.keeps_repeats:
            value = ["sh:path rdf:value", *self._values(found), "sh:minCount 1", "sh:maxCount 1"]
            said.append(f"sh:node [ sh:property\n{_bracketed(value, 12)} ]")
        else:
            said += self._values(found)
        if found.min_count:
            said.append(f"sh:minCount {found.min_count}")
        if found.max_count:
            said.append(f"sh:maxCount {found.max_count}")
        if found.description:
            said.append(f"sh:description {literal(found.description)}")
        return (f"        # {found.note}\n" if found.note else "") + _bracketed(said, 8)

    def _values(self, found: Property) -> Iterator[str]:
        if found.target:
            yield f"sh:class {self.prefix}:{found.target.name}"
        elif found.datatype:
            yield f"sh:datatype {shorten(found.datatype)}"
        elif nested := found.nested:
            if nested.is_class:
                yield f"sh:class {self.prefix}:{nested.name}"
            yield f"sh:node {self.prefix}:{nested.name}Shape"
            if found.keyed_by:
                yield f"doxa:keyedBy {self.path(nested, found.keyed_by)}"
        yield from found.limits


def _bracketed(said: list[str], indent: int) -> str:
    lines = [f"{' ' * indent}[ {said[0]}"]
    for part in said[1:]:
        if len(f"{lines[-1]} ; {part} ] ,") > _WIDTH:
            lines.append(f"{' ' * indent}  {part}")
        else:
            lines[-1] += f" ; {part}"
    return " ;\n".join(lines) + " ]"
