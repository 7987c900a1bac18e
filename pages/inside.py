import streamlit as st

from les_ui.views.inside.fails import show_failures
from les_ui.views.inside.layers import show_layers
from les_ui.views.inside.subject import select_subject
from les_ui.views.inside.why import show_why
from les_ui.widgets.shell import heading_with_modes

MODES = {"Through the layers": show_layers, "Why it works": show_why, "Why it fails": show_failures}

with (heading := st.container(horizontal=True, vertical_alignment="center")):
    show_mode = MODES[heading_with_modes("Look inside", list(MODES))]
if subject := select_subject(heading, any_attack=show_mode is not show_failures):
    show_mode(subject)
    subject.show_source()
