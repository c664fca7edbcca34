"""Model format 1, key by key. Keys may be added, but never renamed or given another meaning."""

import io
import json
import os
import zipfile
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from surrogate_core.checks.drift import Distribution
from surrogate_core.domain.errors import InputError, SurrogateError
from surrogate_core.domain.limits import LimitError
from surrogate_core.domain.money import Recorded
from surrogate_core.domain.settings import Method
from surrogate_core.estimation.programs.program import Program, Step
from surrogate_core.estimation.targeting import TargetingModel
from surrogate_core.inference.intervals import Interval
from surrogate_core.policy.allocation import Candidates
from surrogate_core.policy.evidence import Evidence, OfferEffects, Usage
from surrogate_core.policy.mix_evidence import MixEvidence
from surrogate_core.policy.redemption import AmountsSeen
from surrogate_core.policy.verdict import Action
from surrogate_core.project.formats.archive import BROKEN, MANIFEST_BYTES
from surrogate_core.project.formats.description import ECONOMICS
from surrogate_core.project.formats.format2 import ENROLMENT, SUBSCRIBERS
from surrogate_core.project.formats.origin import ORIGIN
from surrogate_core.project.formats.schema import (
    FLAG,
    NAME,
    NAMES,
    NUMBER,
    TEXT,
    WHOLE,
    Entry,
    by_name,
    checked,
    optional,
    record,
    scalar,
    several,
)
from surrogate_core.project.formats.tables import TableReader, TableWriter
from surrogate_core.project.model import SavedModel
from surrogate_core.readers.files.source import NamedBytes, load_file

FORMAT, VERSION = "surrogate-targeting-model", 1
MANIFEST, FILE_NAME = "model.json", "model.zip"
LONGEST_LIST = 500


def _array(node: Any) -> np.ndarray:
    values = np.asarray(node)
    return values.astype(object) if values.dtype.kind == "U" else values


# A short array is a list in the JSON, and a long one a table.
ARRAY = Entry(_array, lambda values: values.tolist() if values.size <= LONGEST_LIST else values)
MONEY = record(
    Recorded,
    margin=optional(ARRAY),
    cost=optional(ARRAY),
    margin_column=NAME,
    cost_column=NAME,
    currency=NAME,
)
PREDICTOR = record(
    TargetingModel,
    method=record(Method, imputation=TEXT, learner=TEXT),
    t0=WHOLE,
    horizon=WHOLE,
    seed=WHOLE,
    direction=WHOLE,
    offers=NAMES,
    money=MONEY,
    subscribers=optional(SUBSCRIBERS),
    covariates=by_name(optional(NAMES)).of("levels"),
    program=record(
        Program,
        steps=several(record(Step, operation=TEXT, inputs=several(scalar(int, str)), arrays=by_name(ARRAY))),
        scores=several(WHOLE),
        effects=several(WHOLE),
        spending=several(WHOLE),
    ),
)
OFFER_EFFECTS = record(
    OfferEffects,
    periods=optional(WHOLE),
    timing=NUMBER,
    stretch=NUMBER,
    projected=FLAG,
    effects=ARRAY,
    at_ends=ARRAY,
    curve=ARRAY,
    average=record(Interval, estimate=NUMBER, low=NUMBER, high=NUMBER),
    chance_of_ranking=NUMBER,
    amounts=record(AmountsSeen, largest_share=NUMBER, usual_order=NUMBER, recorded=optional(NUMBER)),
    usages=several(
        record(
            Usage,
            share_off=FLAG,
            counted=FLAG,
            own_size=FLAG,
            coefficients=ARRAY,
            least=NUMBER,
            by_count=FLAG,
            by_size=FLAG,
            sizes_as_paid=FLAG,
        )
    ),
)
GROUPS = record(
    Candidates,
    effects=ARRAY,
    priorities=ARRAY,
    spending=optional(ARRAY),
    fold=ARRAY,
    tie_break=ARRAY,
    money=MONEY,
)
EVIDENCE = record(
    Evidence,
    sizes=ARRAY,
    groups=GROUPS,
    ends=GROUPS,
    outlooks=several(OFFER_EFFECTS).of("by_length"),
    economics=ECONOMICS,
    best_guess=checked(get_args(Action).__contains__).of("guess"),
    withheld=NAME,
    in_money=FLAG,
    lower_is_better=FLAG,
    order_value=optional(NUMBER),
    period_length=NAME,
    has_discounts=FLAG,
    usual_order_size=optional(NUMBER).of("usual_size"),
)
MIX_EVIDENCE = record(
    MixEvidence,
    labels=NAMES,
    offers=several(EVIDENCE),
    economics=ECONOMICS,
    best_guess=checked(get_args(Action).__contains__).of("guess"),
    blanket=WHOLE,
)
MODEL = record(
    SavedModel,
    predictor=PREDICTOR,
    evidence=Entry(
        lambda node: (MIX_EVIDENCE if "offers" in node else EVIDENCE).read(node),
        lambda value: (MIX_EVIDENCE if isinstance(value, MixEvidence) else EVIDENCE).write(value),
    ),
    origin=ORIGIN,
    enrolment=optional(ENROLMENT),
    listed=NAMES,
    holdout=NUMBER,
    holdout_key=TEXT,
    distributions=several(
        record(Distribution, covariate=TEXT, cuts=optional(ARRAY), levels=NAMES, counts=ARRAY)
    ),
)


def model_bytes(model: SavedModel) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        tables = TableWriter(archive)
        document = {"format": FORMAT, "version": VERSION, "model": tables.pack(MODEL.write(model))}
        tables.add(MANIFEST, json.dumps(document, allow_nan=False).encode())
    return buffer.getvalue()


def open_model(source: str | os.PathLike[str] | NamedBytes) -> SavedModel:
    file = source if isinstance(source, NamedBytes) else load_file(Path(source))
    version = None
    try:
        with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
            MANIFEST_BYTES.check(archive.getinfo(MANIFEST).file_size, file.name)
            tables = TableReader(file.name, archive)
            document = json.loads(tables.member(MANIFEST))
            if document["format"] != FORMAT or (version := document["version"]) != VERSION:
                raise ValueError("another format")
            model: SavedModel = MODEL.read(tables.unpack(document["model"]))
        _try_out(model)
    except LimitError:
        raise
    except (*BROKEN, SurrogateError, StopIteration) as error:
        if isinstance(version, int) and version > VERSION:
            problem = f"this model is in format {version}, and this release reads format {VERSION}. Upgrade."
        else:
            problem = (
                "this is not a model saved by Surrogate Targeting, or it is damaged. Save the model again."
            )
        raise InputError(f"{file.name}: {problem}") from error
    return model


def _try_out(model: SavedModel) -> None:
    """Parts that do not fit each other fail here, and not halfway through a long list."""
    kinds = {name: float if levels is None else "str" for name, levels in model.predictor.levels.items()}
    blank = pd.DataFrame(np.nan, range(2), list(kinds)).astype(kinds)
    scores, effects, spending = model.predictor.evaluate(blank)
    if model.predictor.offers != model.evidence.outline.offers:
        raise ValueError("other offers")
    candidates = Candidates(effects, scores, spending, np.zeros(2, int), np.arange(2))
    model.evidence.advice(model.economics, candidates, None, 1.0)
    for each in model.distributions:
        each.drift(each.count(blank[each.covariate]), 0)
