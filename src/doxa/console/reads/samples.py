"""The actions that the packs bring as examples."""

from typing import NamedTuple

from doxa.views.reading import Reading


class Sample(NamedTuple):
    pack: str
    title: str
    verdict: str
    """What the pack expects on its own sample data: `conforming` or `refused`."""
    text: str


def sample_actions(reading: Reading) -> dict[str, Sample]:
    return {
        f"{pack.name}/{verdict}/{title}": Sample(pack.name, title, verdict, text)
        for pack in reading.ontology.packs.values()
        for verdict in ("conforming", "refused")
        for suffix in (".jsonld", ".json")
        for title, text in pack.folder(f"examples/{verdict}", suffix).items()
    }
