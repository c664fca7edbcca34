"""Know a test again in other files, by who is in which group."""

import numpy as np
import pandas as pd
import pyarrow as pa

from surrogate_core.domain.arrays import Flags, Ints, Texts
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.readers.cells.ids import places_among

# Another draw on the same customers has a correlation near 0, and a corrected list one near 1.
SAME_DRAW = 0.8


def has_groups(experiment: Experiment, ids: Texts, treated: Flags) -> bool:
    """Whether most of the shorter list is in the other, in the same groups."""
    shared, places = _shared(experiment, ids)
    enough = 2 * shared.sum() > min(len(ids), len(experiment))
    return bool(enough) and same_draw(experiment.treated[shared], treated[places])


def began_alike(one: Experiment, other: Experiment) -> bool:
    """Whether the same customers bought in the first period. Two tests may share groups, but not that."""
    shared, places = _shared(one, other.ids)
    return same_draw(one.outcomes[shared, 0] > 0, other.outcomes[places, 0] > 0)


def _shared(experiment: Experiment, ids: Texts) -> tuple[Flags, Ints]:
    """Which of the experiment's customers are among these ids, and where."""
    places = places_among(
        *(pa.array(pd.Series(each).astype("str"), pa.string()) for each in (experiment.ids, ids))
    )
    return places >= 0, places[places >= 0]


def same_draw(one: Flags, other: Flags) -> bool:
    """Whether two columns of arms agree, whichever arm is called the control."""
    return bool(one.std() and other.std() and abs(np.corrcoef(one, other)[0, 1]) > SAME_DRAW)
