"""Make the campaign's model, preview the next send, and keep the record of sends."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

import pandas as pd
import pyarrow as pa

from surrogate_core.analysis.cache import Cache
from surrogate_core.analysis.execution import Progress
from surrogate_core.domain.choices import Choices
from surrogate_core.domain.errors import InputError
from surrogate_core.project import steps
from surrogate_core.project.description import Description
from surrogate_core.project.formats.model2 import FILE_NAME, model_bytes, open_model
from surrogate_core.project.model import NO_SKIP
from surrogate_core.project.origin import sent_rows
from surrogate_core.project.project import Project
from surrogate_core.project.rollout import sending_day
from surrogate_core.project.sends import Send, still_running, with_send
from surrogate_core.readers.cells.ids import places_among
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.report.scoring import drift_sentences, scoring_sentences
from surrogate_core.ui.state.drafts import KeptModel, Preview, SendRequest
from surrogate_core.ui.state.jobs import POOL, Work
from surrogate_core.ui.state.projects import as_project
from surrogate_core.ui.state.workspace import Results, Workspace


def terms_of(said: Project | Description) -> Description:
    """Return the money, holdout and CRM alone, as a model or a send takes them."""
    return Description(
        economics=said.economics,
        holdout=said.holdout,
        holdout_key=said.holdout_key,
        delivery=said.delivery,
        explore=said.explore,
    )


def next_terms(workspace: Workspace, usual: Description) -> Description:
    """Return the next send's money and holdout: as typed for it, or else the last send's, or else `usual`."""
    if workspace.send_terms is not None:
        return workspace.send_terms
    if not workspace.sends:
        return usual
    last = workspace.sends[-1]
    chances = last.table["propensity"][last.table["target"] == 1] if last.can_be_graded else None
    holdout = 0.0 if chances is None or chances.empty else round(1 - float(chances.median()), 9)
    outside = last.table["propensity"][last.table["target"] == 0] if last.can_be_graded else ()
    explore = float(max(outside, default=0))
    delivery = replace(usual.delivery, crm=last.origin.crm)
    return replace(
        usual, economics=last.origin.economics, holdout=holdout, delivery=delivery, explore=explore
    )


def start_model(workspace: Workspace, results: Results, project: Project) -> None:
    cache = workspace.cache
    workspace.jobs.start(
        Work.MODEL,
        lambda progress: [_made_model(project, cache, progress)],
        lambda made: setattr(results, "model", made),
    )


def _made_model(project: Project, cache: Cache, progress: Progress) -> KeptModel:
    data = model_bytes(steps.model_of(project, POOL, cache, progress))
    return KeptModel(NamedBytes(FILE_NAME, data), terms_of(project))


def start_preview(workspace: Workspace, request: SendRequest, choices: Choices) -> None:
    """Choose the next recipients. The model of the campaign's results is made first, if need be."""
    results, cache, sends, terms = workspace.results, workspace.cache, workspace.sends, request.terms
    project = as_project(workspace, results) if results and request.model is None else None

    def produce(progress: Progress) -> Iterator[KeptModel | Preview]:
        file = request.model
        if file is None:
            assert results is not None and project is not None
            yield (kept := results.model or _made_model(project, cache, progress))
            file = kept.file
        progress(0.1, "Reading the customers")
        scoring = open_model(file).score(
            request.customers,
            request.orders,
            economics=terms.economics,
            holdout=terms.holdout,
            holdout_key=terms.holdout_key or (project.key if project else None),
            explore=terms.explore,
            keep_traits=True,
            delivery=terms.delivery,
            skip=request.opt_outs,
            sends=sends,
            day=request.day,
            choices=choices,
            progress=progress,
        )
        drift, doubts = drift_sentences(scoring), int(any(each.is_large for each in scoring.drift))
        details = *(note for note in scoring.notes if note != NO_SKIP), *drift[doubts:]
        words = tuple(scoring_sentences(scoring)), tuple(drift[:doubts]), details
        yield Preview(
            request, scoring.audience, scoring.audience.attrs["origin"], file.data, *words, scoring.traits
        )

    def accept(made: KeptModel | Preview) -> None:
        if isinstance(made, Preview):
            workspace.preview = made
        elif results is not None:
            results.model = made

    workspace.preview = None
    workspace.jobs.start(Work.WEEKLY, produce, accept)


def record_send(workspace: Workspace, send: Send, terms: Description) -> None:
    """Record a send that is yet to go out. The next one starts from its `terms`."""
    recipients = _ids(send.table, sent_rows(send.table))
    for earlier in still_running(workspace.sends, send.day):
        chosen = _ids(earlier.table, earlier.table["target"] == 1)
        if again := int((places_among(recipients, chosen) >= 0).sum()):
            raise InputError(
                f"{again:,} of these recipients were sent to or held out on {earlier.day}. Choose the next "
                "recipients from a newer export, which leaves them out, or delete that send if it never "
                "went out."
            )
    add_send(workspace, send)
    workspace.send_terms, workspace.preview = terms, None


def add_send(workspace: Workspace, send: Send) -> None:
    workspace.sends = with_send(workspace.sends, send)
    # The files of a send are named after the campaign, so a later export must not rename it.
    workspace.name = workspace.title or "Campaign"
    workspace.grade_notes = ()
    workspace.reset_widgets()


def delete_send(workspace: Workspace, send: Send) -> None:
    workspace.sends = tuple(each for each in workspace.sends if each is not send)
    workspace.grade_notes = ()
    workspace.reset_widgets()


def correct_day(workspace: Workspace, send: Send, day: str) -> None:
    """Move a send to another day. Its grade was counted from the earlier one, and is dropped."""
    moved = replace(send, day=sending_day(day, send.origin.made), grade=None, graded_with=None)
    workspace.sends = with_send([each for each in workspace.sends if each is not send], moved)
    workspace.grade_notes = ()
    workspace.reset_widgets()


def file_name(workspace: Workspace, send: Send, file: str) -> str:
    title = workspace.title or ""
    is_file = PurePath(title).suffix.lower() in (".csv", ".tsv", ".xlsx", ".parquet", ".gz", ".zip")
    return send.file_name(title.rpartition(".")[0] if is_file else title, file)


def _ids(audience: pd.DataFrame, rows: pd.Series) -> pa.Array:
    return pa.array(audience["customer_id"][rows].astype("str"), pa.string())
