"""Model format 2. Keys may be added, but never renamed or given another meaning."""

import io
import json
import os
import zipfile
from pathlib import Path

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.domain.errors import InputError, SurrogateError
from surrogate_core.domain.limits import LimitError
from surrogate_core.domain.money import Recorded
from surrogate_core.domain.subscribers import Subscribers
from surrogate_core.estimation.programs.program import Step
from surrogate_core.estimation.programs.python_step import PYTHON
from surrogate_core.estimation.targeting import TargetingModel
from surrogate_core.policy.costs import DiscountModel, Redemption
from surrogate_core.policy.economics import Economics
from surrogate_core.project.formats import format3, model1
from surrogate_core.project.formats.archive import BROKEN, MANIFEST_BYTES
from surrogate_core.project.formats.description import ECONOMICS
from surrogate_core.project.formats.model_checks import check_model
from surrogate_core.project.formats.origin import ORIGIN
from surrogate_core.project.formats.schema import NAMES, NUMBER_LIST, Records, by_name, optional, record
from surrogate_core.project.formats.tables import TableReader, TableWriter
from surrogate_core.project.model import SavedModel
from surrogate_core.project.origin import Origin
from surrogate_core.readers.files.source import NamedBytes, load_file

FORMAT, VERSION = "surrogate-targeting-model", 2
MANIFEST, FILE_NAME = "model.json", "model.zip"

describe = Records({Floats: NUMBER_LIST, Ints: NUMBER_LIST, Economics: ECONOMICS, Origin: ORIGIN})
describe.known[Subscribers] = format3.describe.known[Subscribers]
describe.known[DiscountModel] = describe(Redemption)
describe(Recorded, ["discounts", "first_order", "after_discount"])
describe.known[Step] = format3.learned.known[Step]
describe(TargetingModel, covariates=by_name(optional(NAMES)).of("levels"))
MODEL = describe(SavedModel)


def model_bytes(model: SavedModel) -> bytes:
    if any(step.operation == PYTHON for step in model.predictor.program.steps):
        raise InputError(
            f"A model of {model.predictor.method.learner} cannot be saved without pickle, which would let "
            "the file run code. Score with `fit(...).predict` in Python, or choose a built-in learner.",
            "learner",
        )
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        tables = TableWriter(archive)
        document = {"format": FORMAT, "version": VERSION, "model": tables.pack(MODEL.write(model))}
        tables.add(MANIFEST, json.dumps(document, allow_nan=False).encode())
    return buffer.getvalue()


def open_model(source: str | os.PathLike[str] | NamedBytes) -> SavedModel:
    """Open a model that `save_model` wrote.

    Parameters
    ----------
    source : path

    Returns
    -------
    SavedModel
        Its `score` draws up an audience among other customers.
    """
    file = source if isinstance(source, NamedBytes) else load_file(Path(source))
    version = None
    try:
        with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
            MANIFEST_BYTES.check(archive.getinfo(MANIFEST).file_size, file.name)
            tables = TableReader(file.name, archive)
            document = json.loads(tables.member(MANIFEST))
            if document["format"] != FORMAT or (version := document["version"]) not in (1, VERSION):
                raise ValueError("another format")
            keys, build = tables.unpack(document["model"]), SavedModel
            if version == 1:
                keys, build = model1.upgrade(keys)
            model: SavedModel = record(build, **describe.keys(SavedModel)).read(keys)
        check_model(model)
    except LimitError:
        raise
    except (*BROKEN, SurrogateError, StopIteration) as error:
        if isinstance(version, int) and version > VERSION:
            problem = f"this model is in format {version}, and this release reads up to {VERSION}. Upgrade."
        else:
            problem = (
                "this is not a model saved by Surrogate Targeting, or it is damaged. Save the model again."
            ) + f" {error}" * isinstance(error, InputError)
        raise InputError(f"{file.name}: {problem}") from error
    return model
