"""The order in which examples are trained on."""

from collections.abc import Iterator

import numpy as np
from torch.utils.data import Sampler

from .passages import Passages

_BATCHES_SORTED_TOGETHER = 100


class LikeLengthSampler(Sampler[int]):
    """Batches of like length in a random order, which depends on the seed and the epoch alone.

    The Trainer's own length sampler draws on the global random state, so a resumed run would see other batches.
    """

    def __init__(self, passages: Passages, *, batch_size: int, seed: int) -> None:
        self.passages = passages
        self.lengths = np.asarray(passages.lengths)
        self.batch_size = batch_size
        self.seed = seed

    def set_epoch(self, epoch: int) -> None:
        self.passages.epoch = epoch

    def __len__(self) -> int:
        return len(self.lengths)

    def __iter__(self) -> Iterator[int]:
        random = np.random.default_rng([self.seed, self.passages.epoch])
        shuffled = random.permutation(len(self))
        order, remainder = np.split(shuffled, [len(self) - len(self) % self.batch_size])
        pools = np.arange(len(order)) // (self.batch_size * _BATCHES_SORTED_TOGETHER)
        batches = order[np.lexsort((self.lengths[order], pools))].reshape(-1, self.batch_size)
        return iter([*random.permutation(batches).ravel().tolist(), *remainder.tolist()])
