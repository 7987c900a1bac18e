"""The Class page of anyone who is not the teacher."""

import streamlit as st

from les_core.classroom.codes import grouped
from les_core.classroom.people import MAX_NAME, Member
from les_ui.session import visitor
from les_ui.session.messages import escape_markdown, showing_errors


def show_pass() -> None:
    is_class = visitor.serving().mode == "classroom"
    st.title("Your place in the class" if is_class else "Your place here", anchor=False)
    with st.container(width=460):
        if member := visitor.member():
            st.markdown(f"You are here as **{escape_markdown(member.name)}**.")
            _show_recovery_code(member)
            with st.popover("Sign out"):
                st.markdown("You will need your recovery code to come back.")
                if st.button("Sign out of this browser"):
                    visitor.sign_out()
        elif visitor.serving().shared:
            name_form()
        if st.button("Type a recovery code, or the teacher code", icon=":material/key:"):
            visitor.go_to_door("classroom")


def _show_recovery_code(member: Member) -> None:
    st.markdown(
        "Write down your recovery code, and keep it to yourself. Typed in another browser, it "
        "brings back your runs and hand-ins."
    )
    st.code(grouped(member.recovery_code), language=None)


def name_form() -> None:
    """On a public server, nobody has given a name at the door."""
    with st.form("name"):
        name = st.text_input(
            "Your name", max_chars=MAX_NAME, help="Everyone sees it on the leaderboards."
        )
        if st.form_submit_button("Take part", type="primary"):
            with showing_errors():
                visitor.classroom().give_name(visitor.visit().token, name)
                st.rerun()
