"""The shapes that an effect may take: lines, steps, humps, products and two-covariate segments."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.linalg import block_diag

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.estimation.models.centring import Profiles
from surrogate_core.estimation.models.features import STEP_CUTS

# A segment's sides lie at the inner steps.
SEGMENT_CUTS = STEP_CUTS[1:-1]
# The prior chance that a pattern in the effect is of each kind.
LINE, STEP, HUMP, PRODUCT, SEGMENT = 0.45, 0.2, 0.1, 0.05, 0.2


@dataclass(frozen=True, eq=False)
class Shapes:
    """Lines come first. The inputs are the covariates' ranks and then the log baseline."""

    binary: Ints
    """One entry an input: 1 if it has two values."""
    lines: Ints
    """Inputs that get a line."""
    curved: tuple[int, ...]
    """Inputs that also get steps and a hump."""
    paired: tuple[int, ...] = ()
    """Inputs whose pairs get products and segments."""

    @classmethod
    def of_single_inputs(cls, profiles: Profiles) -> "Shapes":
        binary = np.r_[profiles.features.binary, True].astype(int)
        return cls(binary, np.arange(len(binary)), tuple(int(place) for place in np.flatnonzero(binary == 0)))

    def columns(self, profiles: Profiles) -> Floats:
        """One row a shape, one column a customer; but a pair has its fewer cells in place of its segments."""
        inputs = np.vstack([profiles.features.ranks.T, np.log(profiles.baseline)], dtype=np.float32)
        bent = inputs[list(self.curved)][:, None]
        curves = np.concatenate([bent > STEP_CUTS[:, None], np.exp(-(bent**2))], axis=1)
        parts = [inputs[self.lines], curves.reshape(-1, len(profiles))]
        bands = {place: self._bands(inputs[place], place) for place in self.paired}
        for first, second in combinations(self.paired, 2):
            parts.append((inputs[first] * inputs[second])[None])
            parts.append((bands[first][:, None] & bands[second][None]).reshape(-1, len(profiles)))
        return np.vstack(parts, dtype=np.float32)

    def expansion(self) -> Floats:
        """Times a constant and the `columns`, this gives a constant and the shapes."""
        blocks: list[Floats] = [np.eye(1 + len(self.owners()))]
        for pair in combinations(self.paired, 2):
            blocks += [np.eye(1), np.kron(*map(self.sides, pair))]
        return block_diag(*blocks)

    def sides(self, place: int) -> Floats:
        """Which bands of an input (columns) lie above each of its cuts, and then which lie below."""
        cuts = len(self._cuts(place))
        above = np.arange(cuts + 1) > np.arange(cuts)[:, None]
        return np.vstack([above, ~above]) * 1.0

    def prior(self) -> Floats:
        """Each shape's chance. Shapes that screening dropped keep their share, so it stays honest."""
        inputs = len(self.binary)
        pairs = max(1, (inputs - 1) * (inputs - 2) // 2)
        chances = [np.where(self.binary, LINE + STEP + HUMP, LINE)[self.lines] / inputs]
        curves = np.r_[np.full(len(STEP_CUTS), STEP / len(STEP_CUTS)), HUMP]
        chances += [curves / inputs for _ in self.curved]
        for pair in combinations(self.paired, 2):
            segments = len(self.sides(pair[0])) * len(self.sides(pair[1]))
            chances.append(np.r_[PRODUCT, np.full(segments, SEGMENT / segments)] / pairs)
        return np.concatenate(chances)

    def owners(self) -> Ints:
        """The input behind each shape of a single input."""
        return np.r_[self.lines, np.repeat(self.curved, len(STEP_CUTS) + 1)].astype(int)

    def _cuts(self, place: int) -> Floats:
        return np.zeros(1, dtype=np.float32) if self.binary[place] else SEGMENT_CUTS

    def _bands(self, line: Floats, place: int) -> np.ndarray:
        above = line > self._cuts(place)[:, None]
        return np.vstack([~above[0], above[:-1] & ~above[1:], above[-1]])
