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


class Read(NamedTuple):
    source: str
    place: int | str
    entries: list[Entry]
    """The row's own comes first."""
    faults: list[Fault]


@dataclass
class Sheet:
    """What is known of a source once its rows have been read."""

    name: str
    kind: RecordClass
    columns: Collection[Term] | None = None
    """The fields of a table. Objects speak for them all."""
    is_empty: bool = True
    has_unnamed_row: bool = False
    """Whether a row with a fault could stand for any stored record."""
    warnings: list[str] = field(default_factory=list)


class SheetReader:
    def __init__(
        self,
        batch: Batch,
        ontology: Ontology,
        spelling: Spelling,
        settings: Settings,
        count_alike: Callable[[str], int] | None = None,
    ) -> None:
        self._rows, self._ontology = batch.rows(settings), ontology
        self.sheet = Sheet(batch.name, RecordClass.named(batch.kind, ontology))
        if is_entity(self.sheet.kind.form):
            raise BadInput(
                "unknown-class",
                f"{batch.kind} is a type of entity, and each of those has its own owner and "
                "visibility. Create them through /entities.",
            )
        self._fields = self.sheet.kind.form.spellings
        self._reader = RowReader(self.sheet.kind, ontology, spelling, settings, count_alike)
        self._spelling, self._most_names = spelling, settings.max_listed_faults
        names = [field.name for field in self.sheet.kind.form.fields.values()]
        alike = Counter(map(_loosely, names))
        self._loose = {
            _loosely(n): n for n in names if n in self._fields and alike[_loosely(n)] == 1
        }

    def read(self, lenient: bool) -> Iterator[Read]:
        """Objects that have drifted from the shape are refused after the last of them."""
        sheet, reader = self.sheet, self._reader
        in_some, in_all, has_ids = dict[str, None](), None, False
        for place, record in self._records():
            if isinstance(record, dict):
                reader.read(place, record)
                entries, problems = reader.entries, reader.faults
                if not reader.columns:
                    # Each row could bring a stray key of its own.
                    has_room = len(in_some) < self._most_names
                    in_some |= {name: None for name in record if has_room or name in self._fields}
                    in_all = record.keys() & (record if in_all is None else in_all)
                    has_ids |= isinstance(place, str)
            else:
                entries, problems = [], [("", "This is a single value, where a record belongs.")]
            faults = [
                Fault(source=sheet.name, row=place, field=field, message=message)
                for field, message in dict.fromkeys(problems)
            ]
            sheet.is_empty = False
            sheet.has_unnamed_row |= bool(faults) and not (entries and sheet.kind.key)
            yield Read(sheet.name, place, entries, faults)
        if in_all is not None:
            # A stray key in some objects is their own fault, which a lenient import may skip.
            columns = [n for n in in_some if n in self._fields or n in in_all or not lenient]
            self._refuse_drift(columns, sheet.kind.key.paths if has_ids and sheet.kind.key else ())

    def _records(self) -> Iterator[Row]:
        """A table's rows become objects. Its header is the first row that names a field."""
        first: list[Any] | None = None
        for place, record in self._rows:
            if not isinstance(record, list):
                yield place, record
            elif any(self._column(cell) in self._fields for cell in record):
                if first is not None:
                    self.sheet.warnings.append(
                        f"{self.sheet.name} has its header in row {place}. "
                        "The rows above it were not read."
                    )
                yield from self._table(list(map(self._column, record)))
                return
            elif first is None:
                first = record
        if first is not None:
            self._refuse_drift(list(map(self._column, first)) or [""], ())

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
            raise BadInput("bad-import", f"{self.sheet.name} has two columns for {twice[0]}.")
        self.sheet.columns = self._reader.columns = frozenset(paths)
        doubts = Doubts(self.sheet.name, {n: self._fields[n] for n in named}, self._spelling)
        for place, record in self._rows:
            if isinstance(record, list):
                doubts.see(place, record := as_object(header, record))
            yield place, record
        self.sheet.warnings += doubts.warnings()

    def _refuse_drift(self, columns: list[str], implied: Collection[Term]) -> None:
        kind, ontology = self.sheet.kind, self._ontology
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
        said = [f"{self.sheet.name} does not fit {shorten(kind.term, ontology.prefixes)}."]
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
            source=self.sheet.name,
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
