"""Charts with their sentence, and tables with their download."""

import re
import time
from collections.abc import Callable, Hashable, Mapping, Sequence

import pandas as pd
import streamlit as st

from surrogate_core.project.spreadsheet import csv_bytes
from surrogate_core.report.charts import PLOTLY_CONFIG, Chart
from surrogate_core.report.escaping import markdown_text
from surrogate_core.report.tables import sortable
from surrogate_core.ui import messages
from surrogate_core.ui.downloading import download_button
from surrogate_core.ui.state.visits import current_visit, current_workspace
from surrogate_core.ui.state.workspace import Memo

REST_SECONDS = 0.4
# Narrower than this, charts go one below the other.
CHART_WIDTH = 420


def show_chart(
    chart: Chart | None,
    explanation: str | None = None,
    pick: Callable[..., None] | None = None,
    meaning: str | None = None,
) -> None:
    """A titled card. Technical terms get their `meaning` in plain view, or an `explanation` on request."""
    if chart is not None:
        with st.container(border=True, height="stretch", gap="xsmall"):
            st.subheader(markdown_text(chart.title), anchor=False, help=explanation)
            if meaning:
                messages.caption(meaning)
            show_figure(chart, pick)


def show_figure(chart: Chart, pick: Callable[..., None] | None = None) -> None:
    """Show a chart. A click on one of its points calls `pick` with that point's `customdata`."""
    # Titles that quote users' columns may differ only in a sign.
    name = re.sub(r"[ ,:()]+", "_", chart.title.lower()).strip("_")
    # A new key forgets the last click, so that the same point can be picked again.
    key = f"chart-{name}" + (f"-{current_workspace().revision}" if pick else "")

    def clicked() -> None:
        for point in st.session_state[key].selection.points[:1]:
            if pick and "customdata" in point:
                pick(*point["customdata"])

    if pick is None:
        st.plotly_chart(chart.figure, key=key, config=PLOTLY_CONFIG, alt=chart.title)
    else:
        st.plotly_chart(
            chart.figure,
            key=key,
            on_select=clicked,
            selection_mode="points",
            config=PLOTLY_CONFIG,
            alt=chart.title,
        )
    messages.paragraph(chart.sentence)
    numbers = st.expander("Numbers", key=f"numbers-{name}", type="compact", on_change="rerun")
    if numbers.open:
        with numbers:
            show_table(chart.table, name)


def once_at_rest(memo: Memo, make: Callable[..., Chart | None], *arguments: Hashable) -> Chart | None:
    """For a costly chart, last on its page: it is not computed while the user is still changing figures."""
    revision = current_visit().revision
    just_opened = st.session_state.get("drawn-for") != revision
    st.session_state["drawn-for"] = revision
    if not (just_opened or memo.knows(make, *arguments)):
        time.sleep(REST_SECONDS)
        # Streamlit stops an outdated run when it next touches the session state.
        st.session_state.get("visit")
    return memo(make, *arguments)


def side_by_side(*charts: tuple[Chart | None, str | None]) -> None:
    """Each chart that exists, with its explanation."""
    if shown := [(chart, explanation) for chart, explanation in charts if chart is not None]:
        with st.grid(len(shown), min_column_width=CHART_WIDTH):
            for chart, explanation in shown:
                show_chart(chart, explanation)


def in_pairs(charts: Sequence[Chart], explanation: str) -> None:
    for first in range(0, len(charts), 2):
        side_by_side(*((chart, explanation) for chart in charts[first : first + 2]))


def show_tabs(key: str, contents: Mapping[str, Callable[[], None] | None]) -> None:
    """A tab for each content that is not None. Only the open one is computed."""
    shown = {label: show for label, show in contents.items() if show}
    for tab, show in zip(st.tabs([*shown], key=key, on_change="rerun"), shown.values(), strict=True):
        if tab.open:
            with tab:
                show()


def show_table(table: pd.DataFrame, name: str, rounded: bool = True) -> None:
    """For summaries and previews: the whole table goes to the browser. The download is never rounded."""
    st.dataframe(sortable(table) if rounded else table, hide_index=True, placeholder="", alt=name)
    download_table(table, name)


def download_table(table: pd.DataFrame, name: str) -> None:
    download_button(
        "Download CSV",
        f"{_file_stem(name)}.csv",
        lambda: csv_bytes(table),
        key=f"csv-{name}",
        type="tertiary",
        icon=":material/download:",
    )


def _file_stem(title: str) -> str:
    return re.sub(r"\W+", "_", title.lower()).strip("_")
