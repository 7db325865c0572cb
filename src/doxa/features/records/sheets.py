"""All the rows of one source, held to its class's shape: first its columns, then each row."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple

from doxa.errors import BadInput, Invalid
from doxa.features.records.batches import Batch, Row
from doxa.features.records.doubts import Doubts
from doxa.features.records.literals import Spelling
from doxa.features.records.results import Fault
from doxa.features.records.rows import Entry, RowReader, is_entity
from doxa.packs.forms import RecordClass
from doxa.packs.ontology import Ontology
from doxa.rdf.terms import Term
from doxa.rdf.vocabulary import DOXA, shorten
from doxa.settings import Settings

_REPORT_EVERY = 5000


class Read(NamedTuple):
    source: str
    place: int | str
    entries: list[Entry]
    """The row's own comes first."""

    def fault(self, field: str, message: str) -> Fault:
        return {"source": self.source, "row": self.place, "field": field, "message": message}


@dataclass
class Sheet:
    name: str
    kind: RecordClass
    columns: Collection[Term] | None = None
    """The fields of a table. Objects speak for them all."""
    good: list[Read] = field(default_factory=list)
    bad: list[Read] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class SheetReader:
    def __init__(
        self, batch: Batch, ontology: Ontology, spelling: Spelling, settings: Settings
    ) -> None:
        self._rows, self._ontology = batch.rows(settings), ontology
        self._sheet = Sheet(batch.name, RecordClass.named(batch.kind, ontology))
        if is_entity(self._sheet.kind.form):
            raise BadInput(
                "unknown-class",
                f"{batch.kind} is a type of entity, and each of those has its own owner and "
                "visibility. Create them through /entities.",
            )
        self._fields = self._sheet.kind.form.spellings
        self._reader = RowReader(self._sheet.kind, ontology, spelling, settings)
        self._spelling = spelling
        names = [field.name for field in self._sheet.kind.form.fields.values()]
        alike = Counter(map(_loosely, names))
        self._loose = {
            _loosely(n): n for n in names if n in self._fields and alike[_loosely(n)] == 1
        }

    def read(self, lenient: bool, progress: Callable[[int], None]) -> Sheet:
        sheet, reader = self._sheet, self._reader
        in_some, in_all, has_ids = dict[str, None](), None, False
        count = 0
        for count, (place, record) in enumerate(self._records(), 1):
            if isinstance(record, dict):
                reader.read(place, record)
                entries, faults = reader.entries, reader.faults
                if not reader.columns:
                    in_some |= dict.fromkeys(record)
                    in_all = record.keys() & (record if in_all is None else in_all)
                    has_ids |= isinstance(place, str)
            else:
                entries, faults = [], [("", "This is a single value, where a record belongs.")]
            row = Read(sheet.name, place, entries)
            (sheet.bad if faults else sheet.good).append(row)
            sheet.faults += (row.fault(*fault) for fault in dict.fromkeys(faults))
            if count % _REPORT_EVERY == 0:
                progress(_REPORT_EVERY)
        progress(count % _REPORT_EVERY)
        if in_all is not None:
            # A stray key in some objects is their own fault, which a lenient import may skip.
            columns = [n for n in in_some if n in self._fields or n in in_all or not lenient]
            self._refuse_drift(columns, sheet.kind.key.paths if has_ids and sheet.kind.key else ())
        return sheet

    def _records(self) -> Iterator[Row]:
        """A table's rows become objects. Its header is the first row that names a field."""
        above: list[Row] = []
        for place, record in self._rows:
            if not isinstance(record, list):
                yield place, record
            elif any(self._column(cell) in self._fields for cell in record):
                if above:
                    self._sheet.warnings.append(
                        f"{self._sheet.name} has its header in row {place}. "
                        "The rows above it were not read."
                    )
                yield from self._table(list(map(self._column, record)))
                return
            elif len(above) < _REPORT_EVERY:
                above.append((place, record))
        if above:
            self._refuse_drift(list(map(self._column, above[0][1])) or [""], ())

    def _column(self, cell: Any) -> str:
        """People head a column `Order ID`, where the field is `order_id`."""
        name = "" if cell is None else str(cell).strip()
        return name if name in self._fields or not name else self._loose.get(_loosely(name), name)

    def _table(self, header: list[str]) -> Iterator[Row]:
        padded = enumerate([*header, *[""] * len(self._fields)], 1)
        named = [name or _headless(n) for n, name in padded if name or _headless(n) in self._fields]
        self._refuse_drift(named, ())
        paths = [self._fields[name].path for name in named]
        if twice := [n for n, path in zip(named, paths, strict=True) if paths.count(path) > 1]:
            raise BadInput("bad-import", f"{self._sheet.name} has two columns for {twice[0]}.")
        self._sheet.columns = self._reader.columns = frozenset(paths)
        doubts = Doubts(self._sheet.name, {n: self._fields[n] for n in named}, self._spelling)
        for place, record in self._rows:
            if isinstance(record, list):
                doubts.see(place, record := as_object(header, record))
            yield place, record
        self._sheet.warnings += doubts.warnings()

    def _refuse_drift(self, columns: list[str], implied: Collection[Term]) -> None:
        kind, ontology = self._sheet.kind, self._ontology
        given = {*implied, *(self._fields[name].path for name in columns if name in self._fields)}
        fields = kind.form.fields.values()
        unknown = [name for name in columns if name not in self._fields]
        missing = [
            f.name
            for f in fields
            if (f.min_count or (kind.key and f.path in kind.key.paths)) and f.path not in given
            if ontology.kinds.get(f.path) != DOXA.Derived
        ]
        if not (unknown or missing):
            return
        said = [f"{self._sheet.name} does not fit {shorten(kind.term, ontology.prefixes)}."]
        if unknown:
            said.append(f"The source has {_listed(unknown)}, which no shape names.")
        if missing:
            said.append(f"The shape requires {_listed(missing)}, which the source lacks.")
        if spare := [f.name for f in fields if f.path not in given and f.name not in missing]:
            said.append(f"The shape also has {_listed(spare)}.")
        said.append("Change the source or the shape, where doxa:field gives a column's name.")
        raise Invalid(
            "schema-drift",
            " ".join(said),
            source=self._sheet.name,
            unknown=unknown,
            missing=missing,
        )


def _headless(position: int) -> str:
    """The name of a column without a header, such as a DataFrame's index."""
    return f"column {position}"


def _loosely(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()


def as_object(header: list[str], cells: list[Any]) -> dict[str, Any]:
    named = enumerate(zip_longest(header, cells), 1)
    return {name or _headless(n): cell for n, (name, cell) in named if cell is not None}


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(repr, names))
