from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import streamlit as st

from surrogate_core.analysis.execution import Progress
from surrogate_core.domain import limits
from surrogate_core.domain.choices import MEASURES, PERIOD_LENGTHS, Choices, OrderRules
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.settings import MAX_SEED, Settings
from surrogate_core.planning.base import read_customer_base
from surrogate_core.planning.experiment_plan import ExperimentPlan, plan_experiment
from surrogate_core.report.planning import plan_sentence
from surrogate_core.simulation.samples import sample_history
from surrogate_core.ui.fields import ask_for_file
from surrogate_core.ui.loading.databases import ask_for_table
from surrogate_core.ui.loading.questions import ANSWERS, start_asking
from surrogate_core.ui.loading.sources import template_button
from surrogate_core.ui.state.drafts import Planned, PlanRequest
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.state.visits import current_workspace
from surrogate_core.ui.views.opening import say_first
from surrogate_core.ui.views.planning import edit_plan, kept_choice, kept_number, show_plan

st.title("Plan a test", anchor=False)
workspace = current_workspace()
rules, file = OrderRules(), None
opening = st.container()
form, answer = st.columns([5, 6])

with form.container(border=True):
    st.subheader("1. Your customers", anchor=False)
    sources = ["Order log", "Past customers", "Sample"]
    source = workspace.entered["plan-source"] = st.segmented_control(
        "Source",
        sources,
        default=workspace.entered.get("plan-source", sources[0]),
        required=True,
        key="plan-source",
        label_visibility="collapsed",
    )
    by_log, customers = source == sources[0], None
    if source == "Sample":
        st.caption("6,000 simulated customers, with their purchases in ten weeks without a campaign.")
        file = workspace.memo(sample_history)
    else:
        name = "orders" if by_log else "history"
        file = ask_for_table("Orders" if by_log else "Past customers", f"file-plan-{name}")
        st.caption("Subscriptions will do too, with the cancelled ones. They are counted by month.")
        template_button(name)
        with st.expander("Test only some of them", type="compact"):
            explanation = "Their ids, with their traits if the other file lacks them. By default, all."
            customers = ask_for_file("Only these customers", "file-plan-customers", explanation)

aim = form.container(border=True)
with aim:
    st.subheader("2. What to find", anchor=False)
    st.caption("The lift is the smallest rise in sales that would matter to you.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        lift = kept_number("Lift, %", 0.01, 99.0, 10.0)
        if by_log:
            rules = OrderRules(
                measure=kept_choice("What to count", MEASURES, ANSWERS["measure"]),
                audience=kept_choice("Whom it is for", ("existing", "new"), ANSWERS["audience"]),
                period_length=kept_choice("Unit of time", PERIOD_LENGTHS, ANSWERS["period-length"], "week"),
            )
        unit = "period" if source == "Past customers" else rules.period_length
        usual = (
            "How long sales are counted. By default all that past customers cover; from an order log "
            "12 weeks, 60 days or 6 months; from subscriptions up to 12 months."
        )
        horizon = kept_number(f"Horizon, in {unit}s", 1, limits.PERIODS.most, None, usual)
        seed = kept_number("Seed", 0, MAX_SEED, 0, "The same seed and customers give the same groups.")
fields = source, rules.measure, rules.audience, rules.period_length, float(lift), horizon, seed
asked = PlanRequest(file, customers, " ".join(map(str, fields)))


def start(choices: Choices) -> None:
    def produce(progress: Progress) -> Iterator[ExperimentPlan]:
        progress(0, "Reading the customers")
        history, orders = (None, file) if by_log else (file, None)
        # An answer about the file must not bring back the fields as they stood when it was first read.
        shown = {name: getattr(rules, name) for name in ("measure", "audience", "period_length")}
        answered = replace(choices, order_rules=replace(choices.order_rules, **shown))
        base = read_customer_base(history, orders, customers, answered, horizon)
        if source == "Sample":
            base = replace(base, past=replace(base.past, period_length="week"))
        yield plan_experiment(base, round(lift / 100, 9), settings=Settings(seed=seed), progress=progress)

    def accept(plan: ExperimentPlan) -> None:
        money = workspace.planned.plan.economics if workspace.planned else plan.economics
        with suppress(InputError):
            plan = replace(plan, economics=money)
        workspace.planned = Planned(asked, plan)

    workspace.jobs.start(Work.PLANNING, produce, accept)


with aim:
    start_asking(workspace, Work.PLANNING, "Plan the test", Choices(), start, disabled=file is None)
if workspace.planned is None or workspace.planned.request != asked:
    with opening:
        say_first(
            "Find out how many customers your test needs, and draw who gets the offer, from past orders."
        )
    answer.container(border=True).caption("The plan will appear here: its size, length, cost and group list.")
else:
    with form.container(border=True):
        plan = edit_plan(workspace, workspace.planned)
    with opening:
        say_first(plan_sentence(plan))
    with answer:
        show_plan(plan)
