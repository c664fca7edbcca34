"""Know a test again in other files, by who is in which group."""

import numpy as np
import pandas as pd
import pyarrow as pa

from surrogate_core.domain.arrays import Flags, Texts
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.readers.cells.ids import places_among

# Another draw on the same customers has a correlation near 0, and a corrected list one near 1.
SAME_DRAW = 0.8


def has_groups(experiment: Experiment, ids: Texts, treated: Flags) -> bool:
    """Whether most of the shorter list is in the other, in the same groups."""
    places = places_among(
        *(pa.array(pd.Series(each).astype("str"), pa.string()) for each in (experiment.ids, ids))
    )
    shared = places >= 0
    enough = 2 * shared.sum() > min(len(ids), len(experiment))
    return bool(enough) and same_draw(experiment.treated[shared], treated[places[shared]])


def same_draw(one: Flags, other: Flags) -> bool:
    """Whether two columns of arms agree, whichever arm is called the control."""
    return bool(one.std() and other.std() and abs(np.corrcoef(one, other)[0, 1]) > SAME_DRAW)
