"""Routes, commands, settings, tools and Python names: what programs of others rely on."""

import pytest

from tests.release.questions import HERE
from tests.release.surface import surface

PINNED = set((HERE / "surface.txt").read_text().splitlines())


@pytest.fixture(scope="module")
def offered():
    return set(surface())


def test_nothing_that_was_released_is_removed_or_renamed(offered):
    assert sorted(PINNED - offered) == []


def test_each_addition_is_pinned(offered):
    assert sorted(offered - PINNED) == [], "Add these lines to surface.txt."
