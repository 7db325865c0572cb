"""Compare a question's vector with every passage's.

Vectors are of integers, so their dot products are exact. Those of floats would round by a row's
place in its block, which hidden rows can change.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numkong
import numpy as np
from numpy.typing import NDArray

from doxa.features.search.recall.vectors import Vectors

_BLOCK = 4096


class _Block(NamedTuple):
    numbers: NDArray[np.int64]
    vectors: NDArray[np.int8]
    norms: NDArray[np.float64]

    @classmethod
    def of(cls, numbers: list[int], data: bytes) -> Self:
        vectors = np.frombuffer(data, np.int8).reshape(len(numbers), -1)
        return cls(np.array(numbers), vectors, np.sqrt(_dot(vectors, vectors).clip(1)))

    def then(self, later: "_Block") -> "_Block":
        return _Block(
            np.concatenate((self.numbers, later.numbers)),
            np.concatenate((self.vectors, later.vectors)),
            np.concatenate((self.norms, later.norms)),
        )


class Cosines:
    def __init__(self, vectors: Vectors, room: int) -> None:
        """`room` is in bytes. The vectors that go beyond it are read again for each question."""
        self._vectors = vectors
        self._room = room
        self._blocks: list[_Block] = []
        self._held = 0

    def with_each(self, vector: bytes, size: int) -> NDArray[np.float64]:
        """Times the question's norm, for each number below `size`. NaN where there is no vector."""
        question, cosines = np.frombuffer(vector, np.int8), np.full(size + 1, np.nan)
        for numbers, vectors, norms in self._all():
            cosines[numbers.clip(max=size)] = _dot(vectors, question) / norms
        return cosines[:size]

    def _all(self) -> Iterator[_Block]:
        yield from self._blocks
        read = self._held
        while (stored := self._vectors.stored(read, _BLOCK - read % _BLOCK))[0]:
            yield (block := _Block.of(*stored))
            read += len(block.numbers)
            if read * block.vectors.shape[1] <= self._room:
                is_open = self._held % _BLOCK > 0
                self._blocks.append(self._blocks.pop().then(block) if is_open else block)
                self._held = read


def _dot(rows: NDArray[np.int8], others: NDArray[np.int8]) -> NDArray[np.float64]:
    """NumPy takes three times as long."""
    return np.asarray(numkong.dot(rows, others), np.float64).reshape(-1)
