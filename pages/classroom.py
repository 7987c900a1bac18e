import streamlit as st

from les_ui.session import visitor
from les_ui.views.teacher import show_desk
from les_ui.widgets.shell import page

with page("Class"):
    st.title("The teacher's desk", anchor=False)
    if (current := visitor.classroom()) is None:
        st.info("To serve a class, start the app with `les app --classroom`.")
    elif visitor.is_student():
        with st.container(width=380):
            visitor.code_form(current, "Teacher code", "Unlock")
    else:
        show_desk(current)
