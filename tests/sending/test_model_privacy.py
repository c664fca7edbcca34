"""A saved model holds no number and no label that belongs to one customer."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc
from surrogate_core.estimation.models.features import Encoder
from surrogate_core.project.formats.model2 import model_bytes
from surrogate_core.project.steps import model_of

COUNT = 600


def customers():
    rng = np.random.default_rng(0)
    salary = rng.lognormal(10.8, 0.4, COUNT).round(2)
    treated = rng.permutation(COUNT) % 2
    table = pd.DataFrame({"customer_id": [f"person-{each}" for each in range(COUNT)], "treatment": treated})
    table["salary"] = np.where(rng.random(COUNT) < 0.05, np.nan, salary)
    table["debt"] = rng.lognormal(8, 1, COUNT).round(2) * (rng.random(COUNT) < 0.3)
    table["job"] = [f"rare-{each // 2}" if each < 20 else "ab"[each % 2] for each in range(COUNT)]
    for week in (1, 2):
        bought = rng.random(COUNT) < 0.4 + 0.4 * treated * (salary > 50_000)
        table[f"revenue_{week}"] = bought * rng.lognormal(6, 0.5, COUNT).round(4)
    return table


def leaves(node):
    if isinstance(node, dict | list):
        for part in node.values() if isinstance(node, dict) else node:
            yield from leaves(part)
    else:
        yield node


def contents(data):
    """Every number and text in a model's file."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        found = [*leaves(json.loads(archive.read("model.json")))]
        for name in (name for name in archive.namelist() if name.endswith(".parquet")):
            found += pd.read_parquet(io.BytesIO(archive.read(name))).to_numpy().ravel().tolist()
    return np.array([each for each in found if type(each) in (int, float)]), " ".join(map(str, found))


@pytest.mark.parametrize("learner", ["recommended", "t", "causal-forest"])
def test_no_customers_value_is_in_the_file(learner):
    table = customers()
    experiment = sc.read_experiment(table)
    analysis = sc.analyze(experiment, settings=sc.Settings(learner=learner, splits=4), checks=False)
    project = sc.Project(sc.Campaign(experiment), analysis=analysis, economics=sc.Economics(9, discount=0.1))
    numbers, text = contents(model_bytes(model_of(project)))
    own = table.drop(columns="treatment").select_dtypes("number").to_numpy().ravel()
    # A whole number may be an index or a count.
    own = own[own % 1 > 0]
    assert not np.isin(own.astype(np.float32), np.abs(numbers).clip(max=1e30).astype(np.float32)).any()
    assert "rare-" not in text and "person-" not in text


def test_learners_cannot_tell_a_customer_from_their_neighbours():
    covariates = customers()[["salary", "debt"]].dropna()
    for column in Encoder(covariates).encode(covariates).values.T:
        sizes = np.unique(column, return_counts=True)[1]
        assert 25 < len(sizes) <= len(column) / 5 and np.median(sizes) >= 5
