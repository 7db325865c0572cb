from doxa.rdf.vocabulary import PREFIXES


def write_pack(folder, turtle):
    folder.mkdir()
    declared = "".join(f"@prefix {name}: <{base}> .\n" for name, base in PREFIXES.items())
    (folder / "pack.ttl").write_text(declared + turtle)
    return folder
