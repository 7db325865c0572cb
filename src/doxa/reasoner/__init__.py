"""OWL 2 RL and pack rules: what follows from the asserted triples, for whom, and why.

`owl` and `pack_rules` say what the rules are, and `program` specialises them to the axioms.
`bulk` computes a closure from nothing, `incremental` keeps one current, `negation` adds what rests
on absence, `clashes` finds contradictions, and `proofs` explains.
"""
