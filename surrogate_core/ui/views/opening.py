"""The sentence that a page opens with."""

import streamlit as st

from surrogate_core.report.escaping import markdown_text


def say_first(sentence: str) -> None:
    st.container(key="opening", width=960).markdown(f"#### {markdown_text(sentence)}", anchors=False)
