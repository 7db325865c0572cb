"""Tell damage, which a rebuild mends, from a disk that fails, which it does not."""

import logging

from doxa.errors import DoxaError, NotFound, Unavailable

logger = logging.getLogger("doxa")

INDEX_DAMAGED = "index-damaged"
SIDE_DAMAGED = "side-index-damaged"


class Damaged(Unavailable):
    """A file that is derived from the log cannot be read."""


class NoLog(NotFound):
    """A database holds no log."""


class Behind(Unavailable):
    """The index has to catch up with the log before it is used again."""


class InDoubt(Unavailable):
    """The connection broke while a transaction was ending, so it may or may not have been kept."""


def damage_in(error: BaseException | None) -> Damaged | None:
    """The damage behind an error, even one that was taken for a fault of the request."""
    while error:
        if isinstance(error, Damaged):
            return error
        if _is_oxigraph_damage(error):
            logger.warning("The index is damaged: %s", error)
            return Damaged(
                INDEX_DAMAGED, "The index is damaged. Nothing was lost. Run `doxa reindex`."
            )
        error = error.__context__
    return None


def explain(error: Exception) -> DoxaError:
    """What a caller is told of an error. The details, which may name paths, go to the log."""
    if damage := damage_in(error):
        return damage
    if isinstance(error, DoxaError):
        return error
    if isinstance(error, OSError):
        logger.error("Storage failed: %s", error)
        cause = error.strerror or str(error).rpartition(": ")[2]
        return disk_failure("the data folder", cause)
    logger.error("A job failed", exc_info=error)
    return DoxaError("internal-error", "Doxa failed. Its log has the details.")


def behind() -> Behind:
    return Behind("catching-up", "The index is catching up with the log. Try again soon.")


def disk_failure(place: str, cause: object) -> Unavailable:
    return Unavailable(
        "storage-failed",
        f"Cannot use {place}: {cause}. Nothing was lost. "
        "Check that the disk has room and can be written, and try again.",
    )


def _is_oxigraph_damage(error: BaseException) -> bool:
    """Oxigraph has no error types of its own, so this goes by how RocksDB's messages begin."""
    if isinstance(error, FileNotFoundError):
        return str(error).startswith("IO error")
    return isinstance(error, RuntimeError) and str(error).startswith("Corruption: ")
