import streamlit as st

from les_core.classroom import room
from les_ui import visitor
from les_ui.shell import page
from les_ui.teacher import show_desk

with page("Class"):
    st.title("The teacher's desk", anchor=False)
    if room.current is None:
        st.info("To serve a class, start the app with `les app --classroom`.")
    elif visitor.is_student():
        with st.container(width=380):
            visitor.code_form(room.current, "Teacher code", "Unlock")
    else:
        show_desk(room.current)
