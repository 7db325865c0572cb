"""Ontology packs: folders of axioms, shapes, rules, effects, queries and examples."""
