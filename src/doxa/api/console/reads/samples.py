"""The actions that the packs bring as examples."""

from typing import NamedTuple

from doxa.store.views.reading import Reading


class Sample(NamedTuple):
    pack: str
    title: str
    verdict: str
    """What the pack expects on its own sample data: `conforming` or `refused`."""
    text: str


def sample_actions(reading: Reading) -> dict[str, Sample]:
    return {
        f"{pack.name}/{verdict}/{path.stem}": Sample(pack.name, path.stem, verdict, text)
        for pack in reading.ontology.packs.values()
        for verdict in ("conforming", "refused")
        for path, text in pack.example_actions(verdict).items()
    }
