"""How much the reader takes in. Each limit is checked before the memory is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from explorer.errors import InputError
from explorer.model import MAX_VARIABLES


@dataclass(frozen=True)
class Limits:
    """`size` is in bytes, and holds for a file both packed and unpacked."""

    size: int = 4 * 10**9
    variables: int = MAX_VARIABLES
    cells: int = 10**9

    def check_size(self, size: int, what: str = "the file") -> None:
        if size > self.size:
            raise InputError(f"{what} is larger than the limit of {self.size / 1e6:,g} MB")

    def check_shape(self, shape: Sequence[int]) -> None:
        if math.prod(shape) > self.cells:
            sides = " × ".join(f"{side:,}" for side in shape)
            raise InputError(f"the table has {sides} cells, and the limit is {self.cells:,}")


LIMITS = Limits()
PAGE_LIMITS = Limits(size=200 * 10**6, variables=500, cells=10**8)
