"""Public test suites and datasets, which are kept outside the repository."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("DOXA_TEST_DATA", ROOT.parent / "shared" / "data"))


def needs(folder):
    """A mark that skips a test when a folder of outside data is absent."""
    return pytest.mark.skipif(not (DATA / folder).is_dir(), reason=f"no {folder} in {DATA}")
