"""All of a claim's arrays and sizes together. Each array's own space does the rest."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from margincheck.checks import kinds
from margincheck.checks.kinds.distribution import USUAL_ATOMS, parts_of, usual_law
from margincheck.checks.kinds.function import FunctionTable
from margincheck.checks.kinds.space import Space
from margincheck.checks.language.sizes import (
    SizeTest,
    allowed_sizes,
    is_sampled,
    limit_of_a_class,
    summable_sizes,
)
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Case
from margincheck.theory.arithmetic.rational import Floats

# A law's number of atoms is picked from these, unless that is the size which is being grown.
_ATOMS = 2, 2, 2, 3, 3, 4, 5, 6, 7, 8
_DIMENSIONS = 1, 1, 1, 2, 2, 3, 4  # the same for a function
_USUAL_LAWS = 0.6  # the chance that a law starts as one of those that often break a bound
_FEW_VALUES = 8
_TRIES_AT_SIZES = 12
_MOST_SHAPES = 4  # in one survey, since each is a batch of its own
_RELATED = 0.3  # the chance that arrays of one shape are made equal, or to commute, or nearly so


@dataclass(frozen=True)
class Sketch:
    """A case in floats, without its numbers. `size` is what the search grows."""

    size: int
    sizes: Mapping[str, int]
    arrays: Mapping[str, Floats]

    @property
    def key(self) -> tuple[int | bytes, ...]:
        return *self.sizes.values(), *(array.tobytes() for array in self.arrays.values())

    @property
    def is_small(self) -> bool:
        return sum(map(np.size, self.arrays.values())) <= _FEW_VALUES**2

    @property
    def has_few_values(self) -> bool:
        """Whether its matrices have few distinct entries, which keeps exact arithmetic short."""
        matrices = (array for array in self.arrays.values() if array.ndim > 1)
        return all(len(np.unique(np.abs(matrix))) <= _FEW_VALUES for matrix in matrices)


@dataclass(frozen=True)
class Batch(Sketch):
    """Holds `count` sketches of one shape, along the first axis of each array."""

    count: int

    def __iter__(self) -> Iterator[Sketch]:
        for i in range(self.count):
            yield Sketch(self.size, self.sizes, {n: x[i] for n, x in self.arrays.items()})


def stacked(sketches: Sequence[Sketch]) -> Batch:
    first = sketches[0]
    arrays = {name: np.stack([each.arrays[name] for each in sketches]) for name in first.arrays}
    return Batch(first.size, first.sizes, arrays, len(sketches))


class JointSpace:
    """The optimiser's moves on whole sketches.

    If the first array is points or a spectrum, it is the `main` one, and the others take its shape.
    """

    is_sole_array = False

    def __init__(
        self,
        claim: Claim,
        variables: Mapping[str, kinds.Variable],
        rng: np.random.Generator,
        most_atoms: int = USUAL_ATOMS,
    ) -> None:
        self.rng, self._domain = rng, claim.over
        self.kinds = {n: kind for n, kind in variables.items() if isinstance(kind, kinds.Array)}
        named = {axis for kind in self.kinds.values() for axis in kind.axes}
        self.axes = [x for x in claim.over.axes if x in named or x in claim.over.size_names]
        first = next(iter(self.kinds), "")
        is_main = isinstance(self.kinds.get(first), kinds.PointSet | kinds.Spectrum)
        self.main = first if is_main and set(self.kinds[first].axes) <= set(self.axes) else ""
        self.spaces = {name: self._space(name) for name in self.kinds}
        self._dice = kinds.Array().space(rng)
        self.pick, self.chance = self._dice.pick, self._dice.chance
        self._laws = [x for x in map(parts_of, claim.over.laws) if x.atoms in self.kinds]
        self._products = [x for x in map(parts_of, claim.over.products) if x.atoms in self.kinds]
        self.counts_of_atoms = [law.count for law in (*self._laws, *self._products)]
        self.most_atoms = most_atoms
        self.size_names = claim.over.size_names
        self._limit_of_a_class = limit_of_a_class(claim)
        tables = (kind for kind in self.kinds.values() if isinstance(kind, FunctionTable))
        self._dimensions = [kind.axes[0] for kind in tables if kind.axes[0] in self.axes]
        tests = [allowed_sizes(claim), lambda sizes: not self.past_a_limit(dict(sizes))]
        if not is_sampled(claim):
            tests.append(summable_sizes(claim))
        self.allows: SizeTest = lambda sizes: (
            self.has_few_atoms(dict(sizes)) and all(test(sizes) for test in tests)
        )

    def past_a_limit(self, sizes: Mapping[str, int]) -> str:
        """Says which limit on a class or on a function these sizes are past, if any."""
        if any(sizes[axis] > self.most_atoms for axis in self._dimensions):
            return f"a function is searched in at most {self.most_atoms} dimensions"
        return self._limit_of_a_class(sizes)

    def has_few_atoms(self, sizes: Mapping[str, int]) -> bool:
        return all(sizes[count] <= self.most_atoms for count in self.counts_of_atoms)

    def size_of(self, sizes: Mapping[str, int]) -> int:
        return sizes[self.axes[0]] if self.main else max(sizes.values(), default=1)

    def sizes_at(self, size: int) -> dict[str, int] | None:
        """Picks lengths that the premises allow. The main one, or else the largest, is `size`."""
        for _ in range(_TRIES_AT_SIZES if len(self.axes) > 1 else 1):
            others = [size, 1, min(2, size), max(size - 1, 1)]
            sizes = {x: self.pick([*others, *self._up_to(size, 3)]) for x in self.axes}
            sizes |= {x: min(self.pick(_ATOMS), max(size, 2)) for x in self.counts_of_atoms}
            sizes |= {x: min(self.pick(_DIMENSIONS), size) for x in self._dimensions}
            if self.axes:
                sizes[self.axes[0] if self.main else self.pick(self.axes)] = size
            if self.allows(tuple(sizes.items())):
                return sizes
        return None

    def survey(self, size: int, count: int) -> list[Sketch]:
        has_two_shapes = len(self.axes) > 1 and count > 8
        choices = [self.sizes_at(size) for _ in range(2 if has_two_shapes else 1)]
        shapes = [sizes for sizes in choices if sizes is not None]
        return [self.sample(sizes) for sizes in shapes for _ in range(count // len(shapes))]

    def mutations(self, sketch: Sketch, size: int, count: int) -> list[Sketch]:
        sizes = dict(sketch.sizes)
        if size != sketch.size or (len(self.axes) > 1 and self.chance(0.3)):
            near = {x: min(n, size) if n < sketch.size else size for x, n in sizes.items()}
            is_near = size != sketch.size and self.allows(tuple(near.items()))
            sizes = near if is_near else self.sizes_at(size) or sizes
        return [self._mutated(sketch, sizes) for _ in range(count)]

    def carried_to(self, sketch: Sketch, sizes: Mapping[str, int]) -> list[Sketch]:
        """The sketch at other sizes: stretched, cut or padded, and with its pattern repeated."""
        stretched, repeated = {}, {}
        for name, array in sketch.arrays.items():
            lengths = list(zip(array.shape, self.kinds[name].shape_at(sizes), strict=True))
            stretched[name] = array[np.ix_(*(np.arange(new) * old // new for old, new in lengths))]
            repeated[name] = array[np.ix_(*(np.arange(new) % old for old, new in lengths))]
        ways = [stretched, sketch.arrays, repeated]
        # A matrix whose rows repeat has lost its rank, so padding comes first for those.
        if any(array.ndim > 1 for array in sketch.arrays.values()):
            ways[:2] = ways[1], ways[0]
        return [self.conformed(sizes, arrays) for arrays in ways]

    def direct_sum(self, blocks: Sequence[Sketch]) -> Sketch:
        sizes = {axis: sum(block.sizes[axis] for block in blocks) for axis in self.axes}
        arrays = {
            name: space.joined([block.arrays[name] for block in blocks])
            for name, space in self.spaces.items()
        }
        return self.conformed(sizes, arrays)

    def chart(self, sketch: Sketch) -> tuple[int, Callable[[Floats], Batch]]:
        charts = {name: self.spaces[name].chart(array) for name, array in sketch.arrays.items()}
        ends = list(accumulate((chart.dimension for chart in charts.values()), initial=0))

        def batch(z: Floats) -> Batch:
            parts = zip(charts.items(), pairwise(ends), strict=True)
            arrays = {name: chart.arrays(z[:, slice(*own)]) for (name, chart), own in parts}
            if self.main:  # points drop their trailing zero coordinates
                shape = self.kinds[self.main].shape_at(sketch.sizes)
                arrays[self.main] = _fitted(arrays[self.main], (len(z), *shape))
            return Batch(sketch.size, sketch.sizes, arrays, len(z))

        return ends[-1], batch

    def batches(self, sketches: Sequence[Sketch]) -> list[Batch]:
        by_shape = defaultdict(list)
        for sketch in sketches:
            by_shape[tuple(sketch.sizes.values())].append(sketch)
        return list(map(stacked, sorted(by_shape.values(), key=len)[-_MOST_SHAPES:]))

    def log_ranges(self, batch: Batch) -> Floats:
        """Picks the magnitudes at which to look for the numbers: the arrays' own, or any."""
        if batch.arrays and self.chance(0.6):
            name = self.pick(list(batch.arrays))
            return self.spaces[name].log_ranges(batch.arrays[name])
        spread = self.rng.choice([1, 1, 3, 3, 8, 20], (batch.count, 1))
        centre = self.rng.normal(size=(batch.count, 1)) * spread
        return centre + [-1, 1] * self.rng.uniform(0.5, 1 + 1.5 * spread)

    def batch_size(self, size: int) -> int:
        return self.spaces[self.main].batch_size(size) if self.main else self._dice.batch_size(size)

    def equivalents(self, sketch: Sketch) -> Iterator[Sketch]:
        """Yields the case in the eigenbasis of each symmetric matrix, where it may round better."""
        for name, array in sketch.arrays.items():
            axis, *others = self.kinds[name].axes
            if others == [axis] and np.allclose(array, array.T):
                basis, turned = np.linalg.eigh(array)[1], {}
                for other, kind in self.kinds.items():
                    own = sketch.arrays[other]
                    own = basis.T @ own if kind.axes[0] == axis else own
                    turned[other] = own @ basis if kind.axes[1:] == (axis,) else own
                yield self.conformed(sketch.sizes, turned)

    def of_case(self, case: Case) -> Sketch:
        arrays = {name: np.array(list(case[name]), dtype=float) for name in self.kinds}
        sizes = self._domain.sizes(case)
        return self._sketch({axis: sizes[axis] for axis in self.axes}, arrays)

    def conformed(self, sizes: Mapping[str, int], arrays: Mapping[str, Floats]) -> Sketch:
        """Cuts or pads each array to its shape, and brings it back into its kind."""
        fitted = {n: _fitted(arrays[n], kind.shape_at(sizes)) for n, kind in self.kinds.items()}
        return self._sketch(sizes, {n: self.spaces[n].projected(x) for n, x in fitted.items()})

    def _space(self, name: str) -> Space:
        """Points choose their own width, which only the first array may do."""
        kind = self.kinds[name]
        is_plain = isinstance(kind, kinds.PointSet) and name != self.main
        return kinds.Array.space(kind, self.rng) if is_plain else kind.space(self.rng)

    def _up_to(self, size: int, count: int) -> list[int]:
        return ((size + 1) ** self.rng.random(count)).astype(int).tolist()

    def _sketch(self, sizes: Mapping[str, int], arrays: Mapping[str, Floats]) -> Sketch:
        return Sketch(self.size_of(sizes), sizes, arrays)

    def _of_main(self, array: Floats) -> Sketch:
        sizes = dict(zip(self.kinds[self.main].axes, array.shape, strict=True))
        return Sketch(len(array), sizes, {self.main: array})

    def sample(self, sizes: Mapping[str, int]) -> Sketch:
        arrays = {
            n: space.sample(*self.kinds[n].shape_at(sizes)) for n, space in self.spaces.items()
        }
        for law in (each for each in self._laws if self.chance(_USUAL_LAWS)):
            count, *width = arrays[law.atoms].shape
            arrays[law.atoms], arrays[law.weights] = usual_law(self._dice, count, *width or [None])
        for law in (each for each in self._products if self.chance(_USUAL_LAWS)):
            entries, count = arrays[law.atoms].shape
            sorts = [usual_law(self._dice, count, None) for _ in range(self.pick([1, 2, entries]))]
            rows = [sorts[entry % len(sorts)] for entry in range(entries)]
            arrays[law.atoms], arrays[law.weights] = map(np.stack, zip(*rows, strict=True))
        if self.main:
            sizes = {**sizes, **self._of_main(arrays[self.main]).sizes}
            return self.conformed(sizes, arrays)
        if len(arrays) > 1 + len(self._laws) and self.chance(_RELATED):
            self._relate(arrays)
        return self._sketch(sizes, arrays)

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

    def _mutated(self, sketch: Sketch, sizes: Mapping[str, int]) -> Sketch:
        arrays = dict(sketch.arrays)
        if sizes != sketch.sizes:
            sketch = self._resized(sketch, sizes)
            arrays = dict(sketch.arrays)
            if self.chance(0.5):
                return sketch
        for name in [self.pick(list(arrays))] if arrays else []:
            space, array = self.spaces[name], arrays[name]
            arrays[name] = (
                space.sample(*array.shape) if self.chance(0.1) else space.mutate(array, len(array))
            )
        return self.conformed(sizes, arrays) if self.main else self._sketch(sizes, arrays)

    def _resized(self, sketch: Sketch, sizes: Mapping[str, int]) -> Sketch:
        """The same positions of each axis are dropped, or repeated, in every array."""
        kept = {}
        for axis, length in sizes.items():
            old = self.rng.permutation(sketch.sizes[axis])
            kept[axis] = np.sort(np.resize(old, length))
        arrays, repeats = {}, self.chance(0.5)
        for name, array in sketch.arrays.items():
            for position, axis in enumerate(self.kinds[name].axes):
                if axis in kept and (repeats or sizes[axis] < sketch.sizes[axis]):
                    array = np.take(array, kept[axis], axis=position)
            arrays[name] = array
        return self.conformed(sizes, arrays)


def _fitted(array: Floats, shape: Sequence[int]) -> Floats:
    if array.shape == tuple(shape):
        return array
    target, common = np.zeros(shape), tuple(map(slice, np.minimum(array.shape, shape)))
    target[common] = array[common]
    return target
