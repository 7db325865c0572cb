"""The W3C tests that Doxa fails, and why."""

SERVICE = "SERVICE is off: no request may open a connection"
LOAD = "LOAD is off: no request may open a connection or a file"
TURNED_OFF = (SERVICE, LOAD)

_BY_REASON = {
    SERVICE: [
        *(f"service/service{n}" for n in (1, 2, 3, "4a", 5, 6, 7)),
        *(f"syntax-fed/test_{n}" for n in (1, 2, 3)),
    ],
    LOAD: [f"syntax-update-1/test_{n}" for n in (1, 2, 3, 4, 37)],
    "Oxigraph binds GRAPH ?g in each triple pattern, not around the whole group": [
        "aggregates/agg-empty-group-count-graph",
        "bindings/graph",
        "negation/graph-minus",
    ],
    "Oxigraph answers with the canonical form of a double": ["csv-tsv-res/csv03"],
    "Oxigraph gives the same BNODE(text) in every solution": ["functions/bnode01"],
    "Oxigraph matches a path of length zero only at a node that is in the graph": [
        f"property-path/zero_or_{more}_set_{end}"
        for more in ("more", "one")
        for end in ("start", "end")
    ],
}

FAILURES = {name: reason for reason, names in _BY_REASON.items() for name in names}
