"""What an import answers."""

from doxa.results import Result


class Fault(Result):
    source: str
    row: int | str
    """Its line, its number from 1, or its key in an object of records."""
    field: str
    """Such as `items[2].price`, where items count from 0. Empty for the row as a whole."""
    message: str


class Imported(Result):
    """Counts of records. One that is nested in another counts with it."""

    added: int
    changed: int
    unchanged: int
    removed: int
    skipped: int
    faults: list[Fault]
    """Why a lenient import skipped records."""
    warnings: list[str]
    graph: str
