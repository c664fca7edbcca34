from collections.abc import Iterator

import streamlit as st

from surrogate_core.analysis.execution import Progress
from surrogate_core.domain.choices import Choices
from surrogate_core.domain.errors import InputError
from surrogate_core.project.formats.model2 import open_model
from surrogate_core.project.model import Scoring
from surrogate_core.readers.table import listed
from surrogate_core.report.scoring import drift_sentences, scoring_sentences
from surrogate_core.ui import messages, pages
from surrogate_core.ui.fields import ask_for_file
from surrogate_core.ui.gates import open_page
from surrogate_core.ui.loading.databases import ask_for_table
from surrogate_core.ui.loading.questions import start_asking
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.views.audience import offer_audience
from surrogate_core.ui.views.model import ask_for_earlier_audiences, type_model_money

workspace = open_page("Score again", "This week's recipients from a saved model. Nothing is fitted.")

with st.container(border=True):
    st.subheader("1. The model", anchor=False)
    file = ask_for_file("Model file", "file-model", "The last one that you saved is filled in.")
    if file is None:
        pages.AUDIENCE.link("Save one on Audience and report")
        st.stop()
    try:
        model = workspace.memo(open_model, file)
    except InputError as error:
        messages.error(str(error))
        st.stop()
    messages.caption(f"It uses {listed(model.predictor.levels, 30) or 'no covariate'}.")

with st.container(border=True):
    st.subheader("2. The customers", anchor=False)
    places = st.columns(3 if model.enrolment else 2)
    with places[0]:
        orders = ask_for_table("Newer orders", "file-newer-orders") if model.enrolment else None
    with places[-2]:
        customers = ask_for_table(
            "Only these customers" if model.enrolment else "Customers", "file-new-customers"
        )
    with places[-1]:
        skip = ask_for_earlier_audiences(workspace)

with st.container(border=True):
    st.subheader("3. Money and holdout", anchor=False)
    said = type_model_money(workspace, model)
asked = model, customers, orders, skip, said


def start(choices: Choices) -> None:
    def produce(progress: Progress) -> Iterator[Scoring]:
        progress(0.1, "Reading the customers")
        yield model.score(
            customers,
            orders,
            economics=said.economics,
            holdout=said.holdout,
            holdout_key=said.holdout_key,
            skip=skip,
            choices=choices,
            progress=progress,
        )

    workspace.jobs.start(Work.WEEKLY, produce, lambda scoring: setattr(workspace, "weekly", (asked, scoring)))


start_asking(workspace, Work.WEEKLY, "Choose the recipients", model.choices, start, not (customers or orders))
if workspace.weekly is not None and workspace.weekly[0] == asked:
    scoring = workspace.weekly[1]
    with st.container(border=True):
        st.subheader("Audience", anchor=False)
        messages.paragraph(" ".join(scoring_sentences(scoring)))
        words = drift_sentences(scoring)
        if any(each.is_large for each in scoring.drift):
            messages.warning(words.pop(0))
        messages.bullets([*words, *scoring.notes])
        offer_audience(workspace, scoring.audience)
