"""What a check of a pack has found, as sentences for its author."""

from dataclasses import dataclass, field


@dataclass
class Findings:
    confirmed: list[str] = field(default_factory=list)
    """What was tried, and is as it should be."""
    warnings: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Any one fails the check."""

    def __add__(self, other: "Findings") -> "Findings":
        """A pack is linted both alone and in a store, and what both find is said once."""
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Findings(*(list(dict.fromkeys(ours + theirs)) for ours, theirs in pairs))
