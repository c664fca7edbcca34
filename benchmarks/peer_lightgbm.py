"""What an analyst would write by hand: `peer_lightgbm.py experiment.csv scores.csv`.

A T-learner on the total, at LightGBM's defaults and on all cores, that scores each of five folds held out.
"""

import sys

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.model_selection import KFold


def held_out_effects(values: np.ndarray, treated: np.ndarray, total: np.ndarray) -> np.ndarray:
    effect = np.zeros(len(values))
    for training, held in KFold(5, shuffle=True, random_state=0).split(values):
        for arm, sign in [(0, -1), (1, 1)]:
            rows = training[treated[training] == arm]
            model = LGBMRegressor(verbose=-1).fit(values[rows], total[rows])
            effect[held] += sign * np.asarray(model.predict(values[held]))
    return effect


def main(source: str, target: str) -> None:
    table = pd.read_csv(source)
    periods = table.filter(regex=r"^period_")
    total, treated = periods.sum(axis=1).to_numpy(), table["treatment"].to_numpy()
    values = table.drop(columns=["customer_id", "treatment", *periods.columns]).to_numpy()
    effect = held_out_effects(values, treated, total)
    table[["customer_id"]].assign(effect=effect).to_csv(target, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
