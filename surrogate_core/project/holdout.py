"""Who is held out or explored. A customer's draw follows from their id and the key, and from no score."""

from hashlib import sha256

import numpy as np
import pandas as pd
import pyarrow as pa

from surrogate_core.domain.arrays import Floats, Texts
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.readers.cells.ids import matching_keys

BATCH = 500_000


def campaign_key(experiment: Experiment, seed: int) -> str:
    """Return the default holdout key, which stays the same as a test gains or loses customers and periods.

    One holdout for all campaigns would credit each with the lasting effect of those before, so a test with
    dates is known by its first start. Nothing in a table without dates tells a later export from the next
    test: any row or column may come or go. A held-out customer who is sent to cannot be taken back, so such
    tables share a key until the user gives one.
    """
    return sha256(f"{seed} {experiment.launch or 'undated'}".encode()).hexdigest()[:12]


def explore_draws(ids: Texts | pd.Series, key: str, *earlier: int) -> Floats:
    """Return draws that are independent of the holdout's. `earlier` counts the sends and people left out.

    Those whom one send explored are left out of the next, so the same draws would reach no one in it.
    """
    return holdout_draws(ids, f"{key} explore {sum(earlier)}")


def holdout_draws(ids: Texts | pd.Series, key: str) -> Floats:
    """One uniform number a customer. Saved models rely on it, so it never changes."""
    secret, draws = sha256(key.encode(errors="replace")).hexdigest()[:16], np.empty(len(ids))
    for begin in range(0, len(ids), BATCH):
        text = pa.array(pd.Series(ids[begin : begin + BATCH]).astype("str"))
        keys = matching_keys(text).to_numpy(zero_copy_only=False)
        draws[begin : begin + BATCH] = pd.util.hash_array(keys, hash_key=secret, categorize=False) / 2.0**64
    return draws
