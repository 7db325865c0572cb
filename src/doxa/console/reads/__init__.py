"""What the pages ask of a reader. Nothing here imports the web framework, so readers stay small."""

from typing import Any, TypeAlias

PageData: TypeAlias = dict[str, Any]
"""What a template shows. It is also that page's JSON."""
