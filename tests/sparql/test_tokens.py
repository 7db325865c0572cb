from doxa.sparql import functions_used, variables_used


def test_functions_are_found_however_they_are_spaced():
    text = "ASK { FILTERrand() BIND(1<now#\n()&&2>1 AS ?uuid) ?s now:uuid 'UUID()' } # STRUUID()"
    assert functions_used(text) == {"RAND", "NOW"}


def test_variables_are_found_but_not_in_text():
    text = "INSERT { $this e:p? '?a' } WHERE { <urn:x?b> ?é ?c FILTER(?c<?d&&?e>1) } # ?f"
    assert variables_used(text) == {"this", "é", "c", "d", "e"}
