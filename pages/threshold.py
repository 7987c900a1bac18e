import streamlit as st

from les_core.detectors.library import own_detector_names
from les_ui.session import visitor
from les_ui.session.choices import current_k
from les_ui.views.threshold import show_base_rates, show_nearest, show_tradeoffs
from les_ui.widgets.selection import offer_evaluation, select_evaluation
from les_ui.widgets.tables import show_glossary, show_summary

row = st.container(horizontal=True, vertical_alignment="bottom")
chosen = select_evaluation("Choose the threshold", row)
k = current_k()
st.markdown(
    "Drag K: the threshold lets K% of natural images pass, so a lower K catches more attacks "
    "and raises more false alarms."
)
show_tradeoffs(chosen)
st.caption(
    f"{chosen.source} ROC-AUC stays still because it ranks raw energies and uses no threshold. "
    "The paper's AUC at K moves because it scores the yes/no decisions at this one threshold."
)
show_glossary(chosen.evaluation.header.labelled)
st.subheader("When attacks are rare", anchor=False)
st.markdown(
    "The figures above count as many attacked images as natural ones. Say how rare attacks "
    "really are, and what each mistake costs, to see how many alarms are real (the "
    "**precision**) and which K costs least."
)
show_base_rates(chosen)
st.subheader(f"Every attack at K = {k:g}", anchor=False)
show_summary(chosen.evaluation, k)
own = own_detector_names(visitor.workspace())
if chosen.detector and chosen.detector.name in own and not chosen.condition.name:
    with st.expander("Evaluate it again, on other data or models"):
        offer_evaluation(chosen.detector, "standard")
st.subheader("Nearest the threshold", anchor=False)
show_nearest(chosen, chosen.evaluation.threshold(k))
