"""The pages, in the order of the work."""

from dataclasses import dataclass

import streamlit as st

from surrogate_core.domain.locations import app_folder


@dataclass(frozen=True)
class Page:
    name: str
    """Of its script in `pages/`, and of its address."""
    title: str
    icon: str

    def target(self) -> st.Page:
        script = app_folder() / "pages" / f"{self.name}.py"
        return st.Page(script, title=self.title, icon=f":material/{self.icon}:", default=self is START)

    def link(self, label: str) -> None:
        st.page_link(self.target(), label=label)

    def open(self) -> None:
        st.switch_page(self.target())


START = Page("start", "Start", "home")
PLAN = Page("plan", "Plan a test", "straighten")
DATA = Page("data", "Data", "table")
METHOD = Page("method", "Method", "tune")
RESULTS = Page("results", "Results", "insights")
WHAT_IF = Page("what_if", "What-if", "payments")
SEND = Page("send", "Send", "send")
DEMO = Page("demo", "Demo", "play_circle")

SECTIONS = {
    "": [START, DEMO],
    "Set up": [PLAN, DATA, METHOD],
    "Decide": [RESULTS, WHAT_IF],
    "Act": [SEND],
}
