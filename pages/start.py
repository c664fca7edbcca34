import streamlit as st

from surrogate_core.ui import pages
from surrogate_core.ui.gates import FIRST_SAMPLE
from surrogate_core.ui.state.keeping import begin
from surrogate_core.ui.state.loading import start_sample
from surrogate_core.ui.state.visits import current_visit
from surrogate_core.ui.views.keeping import resume, say_what_is_kept, show_campaigns

STEPS = [
    (
        "1. Bring a campaign test",
        "An order export and a list of who was treated, or a table of customers. Its first weeks are enough.",
        pages.DATA,
        "Load data",
    ),
    (
        "2. Get a verdict in money",
        "Target a list, treat everyone or treat no one, with the gain, its range and the chance of "
        "being right.",
        pages.RESULTS,
        "See results",
    ),
    (
        "3. Act on it",
        "Record each send, download its recipients for your CRM, and see later what it earned.",
        pages.SEND,
        "Get the audience",
    ),
]

visit = current_visit()
workspace = visit.kept.workspace
st.space("small")
st.title("Surrogate Targeting", anchor=False)
st.subheader("Find out whom to treat so that long-term profit rises.", anchor=False)
st.markdown(
    "A coupon wins some customers for months and is wasted on others. This dashboard reads the first weeks "
    "of a campaign test, forecasts what follows from your past customers, and lists who is worth the cost.",
    width=720,
)
with st.container(horizontal=True, vertical_alignment="center"):
    if workspace.title is not None:
        if st.button("Continue with your campaign", type="primary", icon=":material/arrow_forward:"):
            resume(workspace)
        if st.button("Start another campaign", icon=":material/add:"):
            visit.switch(begin(visit.kept.browser))
            pages.DATA.open()
    else:
        if st.button("See results on a sample", type="primary", icon=":material/play_arrow:"):
            start_sample(workspace, FIRST_SAMPLE, analyse=True)
            pages.RESULTS.open()
        if st.button("Use your own data", icon=":material/upload:"):
            pages.DATA.open()
if workspace.title is None:
    st.caption(FIRST_SAMPLE.description, width=720)
st.space("small")
show_campaigns(visit)
for column, (title, text, page, label) in zip(st.columns(len(STEPS), border=True), STEPS, strict=True):
    with column.container(height="stretch", vertical_alignment="distribute"):
        st.markdown(f"**{title}**\n\n{text}")
        page.link(label)
pages.PLAN.link("No test yet? Plan one from your orders")
pages.DEMO.link("Why the first weeks can beat waiting for the long term")
say_what_is_kept(visit)
