import streamlit as st

from les_core.studies.definitions import STUDIES
from les_ui.session.choices import choose
from les_ui.views.studies import show_study, study_label
from les_ui.widgets.tables import show_glossary

menu, view = st.columns([1, 3.9], gap="medium")
with menu:
    st.title("Studies", anchor=False)
    name = choose(
        "The paper's claims",
        "study",
        list(STUDIES),
        "layers",
        widget=st.radio,
        format_func=study_label,
    )
    st.caption("One mark for each part of a claim: it holds, does not, or is open.")
    show_glossary()
with view:
    show_study(STUDIES[name])
