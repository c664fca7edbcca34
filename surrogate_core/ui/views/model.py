"""Save a model, and say what it is to score with."""

from collections.abc import Iterator
from itertools import count

import streamlit as st

from surrogate_core.analysis.execution import Progress
from surrogate_core.project import steps
from surrogate_core.project.description import Description
from surrogate_core.project.formats.model2 import FILE_NAME, model_bytes
from surrogate_core.project.model import SavedModel
from surrogate_core.project.project import Project
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.ui import pages
from surrogate_core.ui.fields import ask_for_file
from surrogate_core.ui.progress import show_endings
from surrogate_core.ui.state.jobs import POOL, Work
from surrogate_core.ui.state.workspace import Workspace
from surrogate_core.ui.views.audience import choose_holdout
from surrogate_core.ui.views.economics import type_economics
from surrogate_core.ui.views.waiting import choose_level, choose_to_decide


def offer_model(workspace: Workspace, project: Project) -> None:
    wanted, cache = (project.analysis, project.economics, project.holdout, project.key), workspace.cache

    def produce(progress: Progress) -> Iterator[NamedBytes]:
        yield NamedBytes(FILE_NAME, model_bytes(steps.model_of(project, POOL, cache, progress)))

    def accept(file: NamedBytes) -> None:
        workspace.entered["file-model"], st.session_state["model-made"] = file, (wanted, file)

    made_for, file = st.session_state.get("model-made", (None, None))
    if made_for == wanted:
        st.download_button(
            "Download the model", file.data, file.name, on_click="ignore", icon=":material/download:"
        )
        pages.SCORE.link("Score with it")
    elif st.button("Save the model", icon=":material/save:"):
        workspace.jobs.start(Work.MODEL, produce, accept)
        st.rerun()
    show_endings(workspace.jobs, Work.MODEL)


def ask_for_earlier_audiences(workspace: Workspace) -> tuple[NamedBytes, ...]:
    """One more field appears as each is filled."""
    files = []
    for number in count(1):
        label = "Leave out an earlier audience" if number == 1 else f"Earlier audience {number}"
        explanation = "Its targets.csv. Its recipients are not sent to again, and its holdout stays apart."
        files.append(ask_for_file(label, f"file-skip-{number}", explanation))
        if files[-1] is None and f"file-skip-{number + 1}" not in workspace.entered:
            break
    return tuple(filter(None, files))


def type_model_money(workspace: Workspace, model: SavedModel) -> Description:
    own = workspace.memo(_workspace_of, model)
    basis, running = model.evidence.costs.basis, model.evidence.unfinished
    type_economics(own, basis, unfinished=running)
    if basis.season:
        choose_level(own, own.economics.period_noun(basis))
    if running:
        choose_to_decide(own)
    choose_holdout(own, model.holdout_key)
    return own.description


def _workspace_of(model: SavedModel) -> Workspace:
    """The model's money is not that of the campaign that is loaded, so its fields edit another workspace."""
    return Workspace(
        description=Description(
            economics=model.economics.with_order_value(model.evidence.costs.basis), holdout=model.holdout
        ),
        resets=id(model),
    )
