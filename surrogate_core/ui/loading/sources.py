"""The ways to bring in a campaign."""

from dataclasses import replace

import streamlit as st

from surrogate_core.domain import limits
from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.settings import MAX_SEED
from surrogate_core.project.config import FILE_NAME
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.readers.templates import TEMPLATES
from surrogate_core.report.escaping import markdown_text
from surrogate_core.report.names import TERMS
from surrogate_core.simulation.campaigns import simulate
from surrogate_core.simulation.samples import SAMPLES
from surrogate_core.simulation.scenarios import SCENARIOS
from surrogate_core.ui.fields import ask_for_date, ask_for_file
from surrogate_core.ui.gates import start_button
from surrogate_core.ui.loading.databases import ask_for_table
from surrogate_core.ui.state.loading import start_reading, start_sample, start_simulation
from surrogate_core.ui.state.projects import start_opening
from surrogate_core.ui.state.uploads import Upload
from surrogate_core.ui.state.workspace import Workspace

LIMITS = (
    f"CSV, TSV, gzipped CSV, xlsx, Parquet or zipped Parquet parts, "
    f"up to {limits.BYTES.most / 1e9:g} GB (also once unpacked; "
    f"{limits.WORKBOOK_BYTES.most / 1e6:g} MB for a workbook), {limits.ROWS.most:,} rows, "
    f"{limits.COLUMNS.most:,} columns, {limits.CELLS.most:,} cells and {limits.PERIODS.most} periods."
)


def choose_source(workspace: Workspace) -> None:
    sources = {
        "Order log": _order_log,
        "Customer table": _customer_table,
        "Subscriptions": _subscriptions,
        "Sample": _samples,
        "Simulate": _simulator,
        "Saved project": _saved_project,
    }
    # Once data is loaded, its figures come first, and a form opens only when its source is picked.
    before = workspace.entered.get("source") or (None if workspace.dataset else "Order log")
    chosen = workspace.entered["source"] = st.segmented_control(
        "Load other data" if workspace.dataset else "Where the test comes from",
        list(sources),
        default=before,
        required=True,
        key=f"source-{workspace.revision}",
    )
    # Not in a callback, which a late report from a replaced widget would also set off.
    if chosen != before:
        # An open question or problem is about files that are no longer shown.
        workspace.stalled = None
    with st.container(border=chosen is not None):
        if chosen is not None:
            sources[chosen](workspace)


def template_button(name: str, label: str = "Template") -> None:
    template = TEMPLATES[name]
    st.download_button(
        label,
        template.text,
        template.file_name,
        "text/csv",
        key=f"template-{name}",
        help=template.description,
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def _described_file(label: str, name: str, *other_templates: tuple[str, str]) -> NamedBytes | None:
    file = ask_for_table(label, f"file-{name}")
    st.caption(TEMPLATES[name].description)
    with st.container(horizontal=True):
        for template in [(name, "Template"), *other_templates]:
            template_button(*template)
    return file


def _order_log(workspace: Workspace) -> None:
    left, middle, right = st.columns(3)
    with left:
        orders = _described_file("Orders", "orders")
    with middle:
        assignments = _described_file("Who was in which group", "assignments")
    with right:
        events = _described_file("Visits and other events (optional)", "events")
    label, entered = "Campaign start, if the group list has no dates", workspace.entered
    start = entered["start"] = ask_for_date(label, entered.get("start"), "campaign-start", width=320)
    ready = (
        Upload(assignments, None, orders, undated_start=start, events=events)
        if orders and assignments
        else None
    )
    _read_button(workspace, ready)


def _customer_table(workspace: Workspace) -> None:
    left, right = st.columns(2)
    with left:
        others = ("long", "Template, one row a period"), ("score", "With your own score")
        experiment = _described_file("Campaign test", "experiment", *others)
    with right:
        history = _described_file("Past customers (optional)", "history")
    _read_button(workspace, Upload(experiment, history) if experiment else None)


def _subscriptions(workspace: Workspace) -> None:
    left, middle, right = st.columns(3)
    with left:
        export = _described_file("Subscriptions", "subscriptions")
        payments = ask_for_table("Invoices or payments (optional)", "file-payments")
        st.caption("They give the revenue, which pauses, coupons and unpaid bills hide in subscriptions.")
    with middle:
        groups = ask_for_table("Who was in which group (optional)", "file-subscriber-groups")
        st.caption("An id and the group, unless the subscriptions have a column for it.")
    with right:
        history = ask_for_table("Earlier subscribers (optional)", "file-earlier-subscribers")
        st.caption("Not needed if the export also holds those who subscribed before the test.")
    label, entered = "Campaign start, unless the test began at each sign-up", workspace.entered
    key = "subscribers-start"
    start = entered[key] = ask_for_date(label, entered.get(key), key, width=360)
    beside = export if groups else None
    ready = export and Upload(groups or export, history, beside, undated_start=start, payments=payments)
    _read_button(workspace, ready or None)


def _read_button(workspace: Workspace, upload: Upload | None) -> None:
    def start() -> None:
        if upload is not None:
            start_reading(workspace, replace(upload, config=config))

    with st.expander("Use the settings of an earlier run", type="compact"):
        key = f"file-config-{workspace.entered['source']}"
        config = ask_for_file(FILE_NAME, key, "Its columns, rules, method and money apply to these files.")

    start_button("Read the files", start, key="read", disabled=upload is None)
    st.caption("CSV, Excel or Parquet files.", help=LIMITS, width="content")


def _samples(workspace: Workspace) -> None:
    grid = st.grid(len(SAMPLES), min_column_width=240)
    for name, sample in SAMPLES.items():
        with grid.container(height="stretch", vertical_alignment="distribute"):
            st.markdown(f"**{sample.title}**\n\n{markdown_text(sample.description)}")
            if st.button("Load this sample", key=f"sample-{name}"):
                start_sample(workspace, sample)
                st.rerun()


def _simulator(workspace: Workspace) -> None:
    st.caption("Made-up customers whose true response is known, so that charts can show the best possible.")
    scenario = st.selectbox(
        "Scenario",
        list(SCENARIOS),
        format_func=lambda name: f"{name}: {SCENARIOS[name].description}",
        key="scenario",
        persist_state="session",
    )

    def whole(label: str, low: int, high: int | None, value: int, step: int = 1) -> int:
        """Follows `value` until the user types another."""
        key = f"simulated-{label}"
        st.session_state[key] = workspace.entered.get(key, value)

        def keep() -> None:
            workspace.entered[key] = st.session_state[key]

        return st.number_input(label, low, high, step=step, key=key, on_change=keep)

    first, second, third = st.columns(3)
    with first:
        customers = whole("Customers in the test", 100, None, SCENARIOS[scenario].customers, 500)
        past = whole(TERMS["history"].label, 100, None, 5000, 500)
    with second:
        horizon = whole("Horizon, in weeks", 1, 104, 10)
        observed = whole("Weeks observed so far", 1, 104, horizon)
        if observed > horizon:
            st.caption(f"Only the horizon's {horizon} are drawn.")
    with third:
        strength = st.slider("Effect strength", 0.0, 5.0, 1.0, 0.1, key="strength", persist_state="session")
        treated = st.slider("Share treated", 1, 99, 50, format="%d%%", key="treated", persist_state="session")
    with first:
        seed = whole(TERMS["seed"].label, 0, MAX_SEED, 0)

    def draw() -> Campaign:
        drawn = simulate(
            scenario,
            customers=customers,
            history_customers=past,
            horizon=horizon,
            observed_periods=min(observed, horizon),
            treated_share=treated / 100,
            strength=strength,
            seed=seed,
        )
        return Campaign(drawn.experiment, drawn.history)

    start_button("Simulate the campaign", lambda: start_simulation(workspace, draw), key="simulate")


def _saved_project(workspace: Workspace) -> None:
    file = ask_for_file("Project file", "file-project")
    st.caption("A project saved on the Send page. It opens with its results, without refitting.")

    def start() -> None:
        if file is not None:
            start_opening(workspace, file)

    start_button("Open the project", start, key="open", disabled=file is None)
