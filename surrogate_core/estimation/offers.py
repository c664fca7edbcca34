"""One of several offers against the control arm, cut from the study of the whole test.

The offers so share its folds, its encoding, the models of the history, the baseline and the proxy.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.estimation.coverage import refuse_small_arms
from surrogate_core.estimation.fitting import FoldNuisances
from surrogate_core.estimation.measuring import whole_sample_index
from surrogate_core.estimation.spending import Spending, held_out_spending
from surrogate_core.estimation.study import Study, chances


def offer_study(study: Study, experiment: Experiment, place: int, seed: int) -> Study:
    compared, own = experiment.compared(place), experiment.with_offer(place)
    refuse_small_arms(own)
    rows = compared[study.order]
    order, fold = (np.cumsum(compared) - 1)[study.order[rows]], study.fold[rows]
    cluster = None if study.cluster is None else pd.factorize(study.cluster[rows])[0]
    index = study.index and study.index.take(rows)
    panel = replace(index.panel if index else study.panel.take(rows), cluster=cluster)
    return replace(
        study,
        order=order,
        panel=panel,
        treated=study.treated[rows],
        propensity=chances(own, order, panel, fold, seed),
        cluster=cluster,
        stratum=None if study.stratum is None else study.stratum[rows],
        fold=fold,
        index=index,
    )


def among(nuisances: FoldNuisances, rows: Flags) -> FoldNuisances:
    """Only these of the fold's training customers teach the learners."""
    kept = rows[nuisances.ready]
    return replace(
        nuisances,
        ready=nuisances.ready & rows,
        baseline=nuisances.baseline[kept],
        blend=replace(nuisances.blend, proxy=nuisances.blend.proxy[kept]),
        long_term=nuisances.long_term[kept],
        signalled=None if nuisances.signalled is None else nuisances.signalled[kept],
    )


def spending_by_offer(study: Study, spending: Spending, offers: list[Flags]) -> list[Floats]:
    """What every customer would buy and redeem with each offer."""
    profiles = whole_sample_index(study)[1].profiles
    return [
        study.restore(held_out_spending(profiles, spending, study.treated, study.fold, rows))
        for rows in offers
    ]
