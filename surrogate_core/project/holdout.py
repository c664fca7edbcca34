"""Who is held out. A customer's draw follows from their id and the campaign's key, and from no score."""

from hashlib import sha256

import numpy as np
import pandas as pd
import pyarrow as pa

from surrogate_core.domain.arrays import Floats, Texts
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.readers.cells.ids import matching_keys

# Two tests on the same customers agree on this many arms once in 256 times, and a table that loses one
# customer in a thousand keeps them 99 times in 100.
WITNESSES = 8
BATCH = 500_000


def campaign_key(experiment: Experiment, seed: int) -> str:
    """The same as a test gains periods, and another for the next test.

    One holdout for all campaigns would credit each with the lasting effect of those before. A test is known
    by its first start or, without dates, by the arms of the few customers whose ids hash lowest.
    """
    mark = experiment.launch
    if mark is None:
        draws = holdout_draws(experiment.ids, "witnesses")
        few = np.argsort(draws)[:WITNESSES]
        mark = str([*zip(draws[few].tolist(), experiment.treated[few].tolist(), strict=True)])
    return sha256(f"{seed} {mark}".encode()).hexdigest()[:12]


def holdout_draws(ids: Texts | pd.Series, key: str) -> Floats:
    """One uniform number a customer. Saved models rely on it, so it never changes."""
    secret, draws = sha256(key.encode(errors="replace")).hexdigest()[:16], np.empty(len(ids))
    for begin in range(0, len(ids), BATCH):
        text = pa.array(pd.Series(ids[begin : begin + BATCH]).astype("str"))
        keys = matching_keys(text).to_numpy(zero_copy_only=False)
        draws[begin : begin + BATCH] = pd.util.hash_array(keys, hash_key=secret, categorize=False) / 2.0**64
    return draws
