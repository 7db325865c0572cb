"""Try a pack by itself: install it in a store of its own, and judge its examples there."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from doxa.access.speakers import Speaker, Tier
from doxa.errors import BadInput, DoxaError, Invalid, Unavailable
from doxa.features.actions.trials import try_action
from doxa.features.graphs.loading import Load, load
from doxa.features.graphs.updates import stage_packs
from doxa.features.ontologies.findings import Findings
from doxa.features.ontologies.tool_lint import is_example_time
from doxa.features.ontologies.vetting import lint_pack
from doxa.packs.ontology import Ontology
from doxa.packs.pack import MEMORY, Pack, is_sample, read_pack
from doxa.rdf.formats import Format, Source
from doxa.rdf.graph import objects
from doxa.rdf.terms import text_of
from doxa.rdf.vocabulary import DOXA
from doxa.reasoner.limitations import limitations
from doxa.settings import Settings
from doxa.store.folder import Folder
from doxa.txn.draft import Draft
from doxa.txn.engine import Engine
from doxa.txn.pipeline import judge
from doxa.txn.session import Session

_EXAMPLES = PurePosixPath("examples")
_VERDICTS = {"conforming": True, "refused": False}
_AGENT = Speaker(Tier.AGENT, "example")


def try_alone(
    pack: Pack, beside: Iterable[Pack], settings: Settings, policies: tuple[str, ...]
) -> Findings:
    """`beside` are the packs that this one builds on."""
    found = Findings(problems=list(_strays(pack)))
    settings = replace(settings, log_url="")  # A shared log belongs to the real store.
    for time in filter(is_example_time, objects(pack.graph, None, DOXA.exampleTime)):
        settings = replace(settings, clock=text_of(time))
    with (
        TemporaryDirectory(prefix="doxa-check-") as scratch,
        closing(Engine(Folder(Path(scratch, "store")), settings, policies)) as engine,
    ):
        session = Session(engine, limit="load_timeout")
        others, samples = [read_pack(MEMORY), *beside], _samples(pack, Path(scratch))
        try:
            found.warnings += session.write(_set_up, pack, others, samples)
        except Unavailable:
            raise
        except DoxaError as refusal:
            found.problems += refusal.extra.get("problems") or [refusal.detail]
            return found
        for path in _actions(pack):
            if fault := session.write(_fault_in, pack, path):
                found.problems.append(f"{pack.name}/{path}: {fault}")
            else:
                found.confirmed.append(f"{pack.name}/{path}")
    return found


def _set_up(draft: Draft, pack: Pack, others: list[Pack], samples: tuple[Source, ...]) -> list[str]:
    """One commit, since a shape may demand something of the data from the start."""
    installed = Ontology(others)
    warnings = lint_pack(pack, installed, draft.settings)
    stage_packs(draft, *installed.including(pack).packs.values())
    warnings += limitations(pack.vocabulary, draft.ontology.prefixes, draft.asserted)
    try:
        warnings += load(draft, Load(samples, strict=True))["warnings"] if samples else []
        judge(draft)
    except DoxaError as refusal:
        detail = f"{pack.name}/examples: the sample data is refused. {refusal.detail}"
        raise Invalid("bad-pack", detail) from None
    return warnings


def _fault_in(draft: Draft, pack: Pack, path: PurePosixPath) -> str | None:
    """A file that is no action at all proves nothing about the shapes, wherever it is filed."""
    try:
        verdict = try_action(draft.replica, _AGENT, draft.now, pack.files[str(path)])
    except (BadInput, Invalid) as refusal:
        return f"it cannot be read. {refusal.detail}"
    if verdict["conforms"] == _VERDICTS[path.parts[1]]:
        return None
    if verdict["conforms"]:
        return "it should be refused, but it conforms."
    return f"it should conform, but it is refused. {verdict['summary']}"


def _examples(pack: Pack) -> list[PurePosixPath]:
    return [path for path in map(PurePosixPath, sorted(pack.files)) if _EXAMPLES in path.parents]


def _actions(pack: Pack) -> list[PurePosixPath]:
    return [path for verdict in _VERDICTS for path in pack.example_actions(verdict)]


def _strays(pack: Pack) -> Iterator[str]:
    """An example that is never run would seem to pass."""
    actions = set(_actions(pack))
    for path in _examples(pack):
        if not is_sample(path) and path not in actions:
            yield (
                f"{pack.name}/{path}: this example would not be tried. Put sample data in "
                "examples/*.ttl, and JSON actions in examples/conforming/ or examples/refused/."
            )


def _samples(pack: Pack, scratch: Path) -> tuple[Source, ...]:
    sources = []
    for number, path in enumerate(filter(is_sample, _examples(pack))):
        (file := scratch / str(number)).write_text(pack.files[str(path)], encoding="utf-8")
        sources.append(Source(file, str(path), Format.of_path(path.name)))
    return tuple(sources)
