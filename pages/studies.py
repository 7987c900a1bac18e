import streamlit as st

from les_core.studies.definitions import STUDIES
from les_ui.session.choices import choose
from les_ui.views.comparison import compare_runs
from les_ui.views.studies import show_study, study_label
from les_ui.widgets.shell import heading_with_modes, page
from les_ui.widgets.tables import show_glossary

with page("Studies"):
    if heading_with_modes("Studies", ["The paper's claims", "Compare runs"]) == "Compare runs":
        compare_runs()
    else:
        menu, view = st.columns([1, 4.2], gap="medium")
        with menu:
            name = choose(
                "Study", "study", list(STUDIES), "layers", widget=st.radio, format_func=study_label
            )
            show_glossary()
        with view:
            show_study(STUDIES[name])
