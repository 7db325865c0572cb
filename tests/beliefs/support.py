import pytest

from doxa import DoxaError
from doxa.rdf.vocabulary import PREFIXES


def write_pack(folder, turtle):
    folder.mkdir()
    declared = "".join(f"@prefix {name}: <{base}> .\n" for name, base in PREFIXES.items())
    (folder / "pack.ttl").write_text(declared + turtle)
    return folder


def refusal(call, *arguments, **options):
    with pytest.raises(DoxaError) as caught:
        call(*arguments, **options)
    return caught.value


def values(kb, pattern):
    return sorted(row["v"].value for row in kb.query(f"SELECT ?v {{ {pattern} }}"))
