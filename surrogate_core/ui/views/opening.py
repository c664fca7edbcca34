"""The sentence that a page opens with."""

import streamlit as st

from surrogate_core.report.escaping import markdown_text


def say_first(sentence: str, large: bool = False) -> None:
    text = f"{'##' if large else '####'} {markdown_text(sentence)}"
    st.container(key="opening").markdown(text, anchors=False)
