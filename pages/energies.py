import streamlit as st

from les_core.detectors.les.detector import LesDetector
from les_ui.session.choices import current_k
from les_ui.views.energies import separation_remark, show_filters, show_layers
from les_ui.widgets.selection import select_evaluation
from les_ui.widgets.stages import show_replay

row = st.container(horizontal=True, vertical_alignment="bottom")
chosen = select_evaluation("Energy, layer by layer", row)
log = row.toggle("Log axis", True)
detector, k = chosen.detector, current_k()
if not isinstance(detector, LesDetector):
    st.markdown("Its score stands in for an energy. Look at how much the two hills overlap.")
    show_layers(chosen, k, log=log)
    st.caption(chosen.source)
    st.stop()
st.markdown(
    "A layer's **energy** is the mean size of its output. Training pulls natural images "
    "towards the target λn and adversarial ones towards λa. Look at how much the two hills "
    f"overlap in each layer; the last layer decides, at the threshold for K = {k:g}."
)
show_layers(chosen, k, log=log)
st.caption(f"{separation_remark(detector, chosen.trial)} {chosen.source}")
st.subheader("Replay the training", anchor=False)
st.caption(
    "Press play. Each new layer starts at random, and its hills part as it learns. These are "
    "held-out images under its own training attacks, so the figures differ from those above."
)
show_replay(detector)
st.subheader("The first layer's filters", anchor=False)
st.caption(
    "Each is a 3×3 colour pattern, with zero as grey. Fine checks of colour are rare in photos "
    "and common in attacks."
)
show_filters(detector)
