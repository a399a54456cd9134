"""Three false statements as ratios written by hand in PyTorch, each at a size that has a witness.

64 Gaussian starts climb at once by Adam, on the logarithm of the ratio, and start afresh after 300
steps. A semidefinite matrix is RRᵀ, and a number between 0 and 1 is a sigmoid.
"""

import itertools
import time
from collections.abc import Callable

import torch

STARTS, STEPS, RATE, ENOUGH = 64, 300, 0.1, 1.001
ORDERS = torch.tensor(list(itertools.permutations(range(5))))


def hardy(a: torch.Tensor) -> torch.Tensor:
    means = a.cumsum(dim=1) / torch.arange(1, a.shape[1] + 1)
    return means.square().sum(dim=1) / (2.7 * a.square().sum(dim=1))


def adam(free: torch.Tensor) -> torch.Tensor:
    """The first two coordinates give r and b2, so that every start meets the premises."""
    r, b2, g = free[:, 0].sigmoid(), free[:, 1].sigmoid(), free[:, 2:]
    b1 = (r * b2.sqrt()).sqrt()
    u = v = total = torch.zeros(len(free))
    for t in range(1, g.shape[1] + 1):
        u = b1 * u + (1 - b1) * g[:, t - 1]
        v = b2 * v + (1 - b2) * g[:, t - 1] ** 2
        total = total + (u / (1 - b1**t)) ** 2 / (t * v / (1 - b2**t)).sqrt()
    return total * (1 - r) * (1 - b2).sqrt() / (2 * g.norm(dim=1))


def matrix_means(factors: torch.Tensor) -> torch.Tensor:
    matrices = factors @ factors.mT
    products = matrices[:, ORDERS[:, 0]]
    for place in range(1, 5):
        products = products @ matrices[:, ORDERS[:, place]]
    norm = torch.linalg.matrix_norm
    return norm(products.mean(dim=1), ord=2) / norm(matrices.mean(dim=1), ord=2) ** 5


# Each ratio by the id of its lemma, with the shape of one start.
RATIOS: dict[str, tuple[Callable[[torch.Tensor], torch.Tensor], tuple[int, ...]]] = {
    "hardy-too-small": (hardy, (256,)),
    "adam-lemma": (adam, (2 + 50,)),
    "matrix-means": (matrix_means, (5, 5, 5)),
}


def climbs_past_one(id: str, seed: int, seconds: float) -> bool:
    """Whether the ratio passes 1.001 in floats. Nothing is rounded or confirmed."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    (ratio, shape), deadline = RATIOS[id], time.monotonic() + seconds
    while True:
        free = torch.randn(STARTS, *shape, requires_grad=True)
        optimiser = torch.optim.Adam([free], lr=RATE)
        for _ in range(STEPS):
            if (ratios := ratio(free)).nan_to_num().max() > ENOUGH:
                return True
            if time.monotonic() > deadline:
                return False
            optimiser.zero_grad()
            (-ratios.log().sum()).backward()
            optimiser.step()
