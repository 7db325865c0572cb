"""A small pack for a lending library, which the tests change and break."""

from doxa.rdf.vocabulary import PREFIXES

HEADER = "".join(
    f"@prefix {name}: <{base}> .\n" for name, base in {**PREFIXES, "lib": "urn:lib:"}.items()
)

LIBRARY = {
    "books.ttl": HEADER
    + """
<urn:lib:> a owl:Ontology ; rdfs:comment "Books and their loans." .
lib:Book a owl:Class ; rdfs:comment "One copy." .
lib:onLoan a owl:DatatypeProperty ; doxa:kind doxa:Controllable .
lib:BookShape sh:targetClass lib:Book ;
    sh:property [ sh:path lib:title ; sh:datatype xsd:string ; sh:minCount 1 ; sh:maxCount 1 ] .
""",
    "lend.ttl": HEADER
    + '''
lib:Lend a doxa:ActionClass ; rdfs:comment "Lend a book." .
lib:LendShape sh:targetClass lib:Lend ; sh:property
    [ sh:path lib:book ; sh:class lib:Book ; sh:minCount 1 ; sh:maxCount 1 ] ,
    [ sh:path lib:days ; sh:datatype xsd:integer ; sh:minCount 1 ; sh:maxCount 1 ;
      sh:minInclusive 1 ; sh:maxInclusive 28 ;
      sh:message "Lend for 1 to 28 days, not {?value}." ] ,
    [ sh:path lib:fee ; sh:datatype xsd:decimal ; sh:minExclusive 0 ; sh:maxCount 1 ] ,
    [ sh:path lib:desk ; sh:in (lib:Front lib:Back) ; sh:maxCount 1 ] ,
    [ sh:path lib:tag ; sh:datatype xsd:string ; sh:pattern "^[a-z]+$" ; sh:maxCount 2 ] ,
    [ sh:path lib:reason ; sh:minCount 1 ; sh:severity sh:Warning ] ,
    [ sh:path lib:address ; sh:maxCount 1 ; sh:node [ sh:property
        [ sh:path lib:town ; sh:datatype xsd:string ; sh:minCount 1 ; sh:maxCount 1 ] ] ] .
lib:OnShelf sh:targetClass lib:Lend ; sh:description "The book is not on loan." ; sh:sparql [
    sh:select """
        SELECT $this {
            $this lib:book/lib:onLoan true
        }""" ] .
''',
    "effects/Lend.ru": "INSERT { ?book lib:onLoan true }\nWHERE { $this lib:book ?book }\n",
    "examples/books.ttl": HEADER + 'lib:emma a lib:Book ; lib:title "Emma" .\n',
    "examples/conforming/three-weeks.json": '{"@type": "Lend", "book": "lib:emma", "days": 21}',
    "examples/refused/a-year.json": '{"@type": "Lend", "book": "lib:emma", "days": 365}',
}


def changed(old, new, files=LIBRARY):
    assert any(old in text for text in files.values())
    return {name: text.replace(old, new) for name, text in files.items()}


def saved(folder, files=LIBRARY, **how):
    """Write a pack's files under `folder`, and return the pack's own folder."""
    for name, text in files.items():
        (path := folder / "library" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, **how)
    return folder / "library"
