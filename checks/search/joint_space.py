"""All of a claim's arrays and sizes together. Each array's own space does the rest."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from margincheck.checks import variables as kinds
from margincheck.checks.language.sizes import SizeTest, allowed_sizes, is_sampled, summable_sizes
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Case
from margincheck.checks.search import matrix_spaces, vector_spaces
from margincheck.checks.search.point_space import PointSpace
from margincheck.checks.search.space import Space
from margincheck.checks.search.spectrum_space import SpectrumSpace
from margincheck.theory.arithmetic.rational import Floats

_SPACES: dict[type, type[Space]] = {
    kinds.Spectrum: SpectrumSpace,
    kinds.Signs: vector_spaces.SignSpace,
    kinds.Weights: vector_spaces.WeightSpace,
    kinds.Projection: matrix_spaces.ProjectionSpace,
    kinds.Orthogonal: matrix_spaces.OrthogonalSpace,
    kinds.Covariance: matrix_spaces.SemidefiniteSpace,
    kinds.Symmetric: matrix_spaces.SymmetricSpace,
}
_FEW_VALUES = 8
_TRIES_AT_SIZES = 12
_MOST_SHAPES = 4  # in one survey, since each is a batch of its own
_RELATED = 0.3  # the chance that arrays of one shape are made equal, or to commute, or nearly so


@dataclass(frozen=True)
class Bundle:
    """A case in floats, without its numbers. `size` is what the search grows."""

    size: int
    sizes: Mapping[str, int]
    arrays: Mapping[str, Floats]

    @property
    def key(self) -> Any:
        return *self.sizes.values(), *(array.tobytes() for array in self.arrays.values())

    @property
    def is_small(self) -> bool:
        return sum(map(np.size, self.arrays.values())) <= _FEW_VALUES**2

    @property
    def has_few_values(self) -> bool:
        """The digits of an exact answer grow fast with those of a large matrix."""
        matrices = (array for array in self.arrays.values() if array.ndim > 1)
        return all(len(np.unique(np.abs(matrix))) <= _FEW_VALUES for matrix in matrices)


@dataclass(frozen=True)
class Batch(Bundle):
    """So many bundles of one shape, along the arrays' first axis."""

    count: int

    def __iter__(self) -> Iterator[Bundle]:
        for i in range(self.count):
            yield Bundle(self.size, self.sizes, {n: x[i] for n, x in self.arrays.items()})


def stacked(bundles: Sequence[Bundle]) -> Batch:
    first = bundles[0]
    arrays = {name: np.stack([each.arrays[name] for each in bundles]) for name in first.arrays}
    return Batch(first.size, first.sizes, arrays, len(bundles))


class JointSpace:
    """Points or a spectrum, if they come first, lead: the other arrays follow their shape."""

    def __init__(
        self, claim: Claim, variables: Mapping[str, kinds.Variable], rng: np.random.Generator
    ) -> None:
        self.rng, self._domain = rng, claim.over
        self.kinds = {n: kind for n, kind in variables.items() if isinstance(kind, kinds.Array)}
        named = {axis for kind in self.kinds.values() for axis in kind.axes}
        self.axes = [x for x in claim.over.axes if x in named or x in claim.over.size_names]
        first = next(iter(self.kinds), "")
        leads = isinstance(self.kinds.get(first), kinds.PointSet | kinds.Spectrum)
        self.lead = first if leads and set(self.kinds[first].axes) <= set(self.axes) else ""
        self.spaces = {name: self._space(name) for name in self.kinds}
        self._dice = vector_spaces.VectorSpace(rng)
        self.pick, self.chance = self._dice.pick, self._dice.chance
        self.is_lead_alone = bool(self.lead) and len(self.kinds) == 1 and not claim.over.size_names
        self.size_names = claim.over.size_names
        tests = [allowed_sizes(claim), *[summable_sizes(claim)] * (not is_sampled(claim))]
        self.allows: SizeTest = lambda sizes: all(test(sizes) for test in tests)

    def sizes_at(self, size: int) -> dict[str, int] | None:
        """Lengths that the premises allow, of which the lead's or else the largest is `size`."""
        for _ in range(_TRIES_AT_SIZES if len(self.axes) > 1 else 1):
            others = [size, 1, min(2, size), max(size - 1, 1)]
            sizes = {x: self.pick([*others, *self._up_to(size, 3)]) for x in self.axes}
            if self.axes:
                sizes[self.axes[0] if self.lead else self.pick(self.axes)] = size
            if self.allows(tuple(sizes.items())):
                return sizes
        return None

    def survey(self, size: int, count: int) -> list[Bundle]:
        if self.is_lead_alone:
            return [self._led_by(self.spaces[self.lead].sample(size)) for _ in range(count)]
        choices = [self.sizes_at(size) for _ in range(1 + (len(self.axes) > 1 and count > 8))]
        shapes = [sizes for sizes in choices if sizes is not None]
        return [self._sample(sizes) for sizes in shapes for _ in range(count // len(shapes))]

    def mutations(self, bundle: Bundle, size: int, count: int) -> list[Bundle]:
        if self.is_lead_alone:
            space, array = self.spaces[self.lead], bundle.arrays[self.lead]
            return [self._led_by(space.mutate(array, size)) for _ in range(count)]
        sizes = dict(bundle.sizes)
        if size != bundle.size or (len(self.axes) > 1 and self.chance(0.3)):
            near = {x: min(n, size) if n < bundle.size else size for x, n in sizes.items()}
            is_near = size != bundle.size and self.allows(tuple(near.items()))
            sizes = near if is_near else self.sizes_at(size) or sizes
        return [self._mutated(bundle, sizes) for _ in range(count)]

    def direct_sum(self, blocks: Sequence[Bundle]) -> Bundle:
        if self.is_lead_alone:
            parts = [block.arrays[self.lead] for block in blocks]
            return self._led_by(self.spaces[self.lead].direct_sum(parts))
        sizes = {axis: sum(block.sizes[axis] for block in blocks) for axis in self.axes}
        arrays = {
            name: Space.direct_sum(space, [block.arrays[name] for block in blocks])
            for name, space in self.spaces.items()
        }
        return self.conformed(sizes, arrays)

    def chart(self, bundle: Bundle) -> tuple[int, Callable[[Floats], Batch]]:
        charts = {name: self.spaces[name].chart(array) for name, array in bundle.arrays.items()}
        ends = list(accumulate((chart.dimension for chart in charts.values()), initial=0))

        def batch(z: Floats) -> Batch:
            parts = zip(charts.items(), pairwise(ends), strict=True)
            arrays = {name: chart.arrays(z[:, slice(*own)]) for (name, chart), own in parts}
            if self.is_lead_alone:
                return self._batch_of_leads(arrays[self.lead])
            if self.lead:  # points drop their trailing zero coordinates
                shape = self.kinds[self.lead].shape_at(bundle.sizes)
                arrays[self.lead] = _fitted(arrays[self.lead], (len(z), *shape))
            return Batch(bundle.size, bundle.sizes, arrays, len(z))

        return ends[-1], batch

    def batches(self, bundles: Sequence[Bundle]) -> list[Batch]:
        if self.is_lead_alone and bundles:
            leads = [bundle.arrays[self.lead] for bundle in bundles]
            return list(map(self._batch_of_leads, self.spaces[self.lead].batches(leads)))
        by_shape = defaultdict(list)
        for bundle in bundles:
            by_shape[tuple(bundle.sizes.values())].append(bundle)
        return list(map(stacked, sorted(by_shape.values(), key=len)[-_MOST_SHAPES:]))

    def log_ranges(self, batch: Batch) -> Floats:
        """Where to look for the numbers: at the arrays' scales, or in any window of magnitudes."""
        if batch.arrays and (self.is_lead_alone or self.chance(0.6)):
            name = self.lead if self.is_lead_alone else self.pick(list(batch.arrays))
            return self.spaces[name].log_ranges(batch.arrays[name])
        spread = self.rng.choice([1, 1, 3, 3, 8, 20], (batch.count, 1))
        centre = self.rng.normal(size=(batch.count, 1)) * spread
        return centre + [-1, 1] * self.rng.uniform(0.5, 1 + 1.5 * spread)

    def batch_size(self, size: int) -> int:
        return self.spaces[self.lead].batch_size(size) if self.lead else self._dice.batch_size(size)

    def of_case(self, case: Case) -> Bundle:
        arrays = {name: np.array(list(case[name]), dtype=float) for name in self.kinds}
        sizes = self._domain.sizes(case)
        return self._bundle({axis: sizes[axis] for axis in self.axes}, arrays)

    def conformed(self, sizes: Mapping[str, int], arrays: Mapping[str, Floats]) -> Bundle:
        """Each array cut or padded to its shape, and brought back into its kind."""
        fitted = {n: _fitted(arrays[n], kind.shape_at(sizes)) for n, kind in self.kinds.items()}
        return self._bundle(sizes, {n: self.spaces[n].projected(x) for n, x in fitted.items()})

    def _space(self, name: str) -> Space:
        kind = self.kinds[name]
        plain = vector_spaces.VectorSpace if len(kind.axes) == 1 else matrix_spaces.MatrixSpace
        plain = PointSpace if name == self.lead else plain  # type: ignore[assignment]
        return next((x for k, x in _SPACES.items() if isinstance(kind, k)), plain)(self.rng, kind)

    def _up_to(self, size: int, count: int) -> list[int]:
        return ((size + 1) ** self.rng.random(count)).astype(int).tolist()

    def _bundle(self, sizes: Mapping[str, int], arrays: Mapping[str, Floats]) -> Bundle:
        size = sizes[self.axes[0]] if self.lead else max(sizes.values(), default=1)
        return Bundle(size, sizes, arrays)

    def _led_by(self, array: Floats) -> Bundle:
        sizes = dict(zip(self.kinds[self.lead].axes, array.shape, strict=True))
        return Bundle(len(array), sizes, {self.lead: array})

    def _batch_of_leads(self, arrays: Floats) -> Batch:
        first = self._led_by(arrays[0])
        return Batch(first.size, first.sizes, {self.lead: arrays}, len(arrays))

    def _sample(self, sizes: Mapping[str, int]) -> Bundle:
        arrays = {
            n: space.sample(*self.kinds[n].shape_at(sizes)) for n, space in self.spaces.items()
        }
        if self.lead:
            sizes = {**sizes, **self._led_by(arrays[self.lead]).sizes}
            return self.conformed(sizes, arrays)
        if len(arrays) > 1 and self.chance(_RELATED):
            self._relate(arrays)
        return self._bundle(sizes, arrays)

    def _relate(self, arrays: dict[str, Floats]) -> None:
        model = arrays[self.pick(list(arrays))]
        commute = model.ndim == 2 and model.shape[0] == model.shape[1] and self.chance(0.5)
        for name, array in arrays.items():
            space = self.spaces[name]
            if array.shape != model.shape:
                continue
            if commute:
                array = np.diag(self.rng.permutation(np.linalg.eigvalsh(array)))
            elif array is not model:
                copy = self.pick(
                    [
                        model,
                        model,
                        model.T if model.T.shape == model.shape else model,
                        np.flip(model),
                    ]
                )
                array = copy * self.pick([1, 1, -1, space.ratio(), 1 / space.ratio()])
            array = space.projected(array)
            if blur := self.pick([0, 0, 1e-3, 0.03, 0.2]):
                chart = space.chart(array)
                array = chart.arrays(blur * self.rng.normal(size=(1, chart.dimension)))[0]
            arrays[name] = array

    def _mutated(self, bundle: Bundle, sizes: Mapping[str, int]) -> Bundle:
        arrays = dict(bundle.arrays)
        if sizes != bundle.sizes:
            bundle = self._resized(bundle, sizes)
            arrays = dict(bundle.arrays)
            if self.chance(0.5):
                return bundle
        for name in [self.pick(list(arrays))] if arrays else []:
            space, array = self.spaces[name], arrays[name]
            arrays[name] = (
                space.sample(*array.shape) if self.chance(0.1) else space.mutate(array, len(array))
            )
        return self.conformed(sizes, arrays) if self.lead else self._bundle(sizes, arrays)

    def _resized(self, bundle: Bundle, sizes: Mapping[str, int]) -> Bundle:
        """The same positions of each axis are dropped, or repeated, in every array."""
        kept = {}
        for axis, length in sizes.items():
            old = self.rng.permutation(bundle.sizes[axis])
            kept[axis] = np.sort(np.resize(old, length))
        arrays, repeats = {}, self.chance(0.5)
        for name, array in bundle.arrays.items():
            for position, axis in enumerate(self.kinds[name].axes):
                if axis in kept and (repeats or sizes[axis] < bundle.sizes[axis]):
                    array = np.take(array, kept[axis], axis=position)
            arrays[name] = array
        return self.conformed(sizes, arrays)


def _fitted(array: Floats, shape: Sequence[int]) -> Floats:
    if array.shape == tuple(shape):
        return array
    target, common = np.zeros(shape), tuple(map(slice, np.minimum(array.shape, shape)))
    target[common] = array[common]
    return target
