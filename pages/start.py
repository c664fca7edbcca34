import streamlit as st

from surrogate_core.ui import pages
from surrogate_core.ui.state.keeping import begin
from surrogate_core.ui.state.visits import current_visit
from surrogate_core.ui.views.keeping import offer_sample, resume, say_what_is_kept, show_campaigns
from surrogate_core.ui.views.opening import say_first

visit = current_visit()
workspace = visit.kept.workspace
is_new = workspace.title is None
st.title("Surrogate Targeting", anchor=False)
say_first("Find out whom to send an offer to so that long-term profit rises, from the first weeks of a test.")
if not is_new and st.button("Continue with your campaign", type="primary", icon=":material/arrow_forward:"):
    resume(workspace)


def way_in(title: str, text: str) -> None:
    with st.container():
        st.subheader(title, anchor=False)
        st.markdown(text)


ways = st.grid(3, min_column_width=220, border=True)
with ways.container(height="stretch", vertical_alignment="distribute"):
    way_in(
        "Demo", "A five-minute story of one coupon test: who is worth the cost, and how early one can know."
    )
    if st.button("Start the demo", type="primary" if is_new else "secondary", icon=":material/play_circle:"):
        st.session_state["demo-step"] = 0
        pages.DEMO.open()
with ways.container(height="stretch", vertical_alignment="distribute"):
    way_in("Sample", "Explore the advice for that simulated test, and try other margins, costs and budgets.")
    offer_sample(visit, "See results on a sample")
with ways.container(height="stretch", vertical_alignment="distribute"):
    way_in(
        "Your own data", "Bring an order export and a list of who got the offer, or one table of customers."
    )
    if st.button("Use your own data", icon=":material/upload:"):
        if not is_new:
            visit.switch(begin(visit.kept.browser))
        pages.DATA.open()
pages.PLAN.link("No test yet? Plan one from your orders")
show_campaigns(visit)
say_what_is_kept(visit)
