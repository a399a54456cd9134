"""Each limit that the manual states, where a refusal names it or an answer changes at it."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

from margincheck import theory
from margincheck.theory.arithmetic import rational
from margincheck.theory.data.kernels import Kernel, KernelMatrix
from margincheck.theory.data.preparation import Preparation
from margincheck.theory.data.rows import rows_of
from margincheck.theory.dimension.estimation import accumulation, given
from margincheck.theory.dimension.estimation import sparse as leading
from margincheck.theory.learning import minimisers, problems
from margincheck.theory.shattering import convex, numeric, offsets
from margincheck.theory.shattering.engine.gram import Gram

ONE = Fraction(1)


def zeros(count):
    return ((Fraction(0),),) * count


LIMITS = [
    (8192, lambda n: accumulation.require_size(n, 9000)),
    (2500, lambda n: accumulation.require_size(n, 100_000)),
    (100, lambda n: given.require_exact_size(np.ones((n, n)), 1)),
    (2_000_000, lambda n: given.require_exact_size(np.eye(2), n)),
    (1_000_000, lambda n: leading.compacted(sparse.eye_array(n, format="csr"), normalize=False)),
    (2000, lambda n: Gram.of(np.ones((n, 1)))),
    (200, lambda n: Gram.of(np.tri(n, dtype=int)).solved(np.ones((1, n)))),
    (24, lambda n: numeric.largest_form(np.eye(n))),
    (16, lambda n: convex.decide(zeros(n), ONE)),
    (6, lambda n: offsets.decide(zeros(n), ONE)),
    (20, lambda n: minimisers.minimiser(rational.scaled(((ONE,),) * n, 2), ONE)),
    (1024, lambda n: problems.named("flat", k=n)),
    (10_000, lambda n: problems.named("mixture", dimension=n)),
]


@pytest.mark.parametrize(("limit", "use"), LIMITS)
def test_a_limit_admits_itself_and_no_more(limit, use):
    use(limit)
    with pytest.raises(theory.LimitExceeded, match=f"{limit:,}|{limit}"):
        use(limit + 1)


def test_a_kernel_takes_two_thousand_rows():
    found = KernelMatrix.of(rows_of(np.ones((2001, 1)), "rows"), Preparation(), Kernel("poly"), 0)
    assert found.as_json() == {
        "name": "poly",
        "scale": 1,
        "degree": 3,
        "rows_used": 2000,
        "rows_in_all": 2001,
    }


@pytest.mark.parametrize(("side", "has_limit"), [(3000, False), (3001, True)])
def test_sparse_rows_get_all_their_eigenvalues_up_to_a_side_of_3000(monkeypatch, side, has_limit):
    monkeypatch.setattr(leading.numeric, "matrix_tails", lambda *_: None)
    assert (leading.estimates(sparse.eye_array(side, format="csr"), 0).reach == 256) == has_limit
