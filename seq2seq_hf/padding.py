"""Rows of token ids as one tensor."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor


def padded(rows: Sequence[Sequence[int]], filler: int | None) -> Tensor:
    """`(rows, longest)`, filled on the right. NumPy reads nested lists several times faster than PyTorch."""
    width = max(map(len, rows))
    return torch.from_numpy(np.array([[*row, *[filler] * (width - len(row))] for row in rows]))
