import streamlit as st

from les_ui.session.choices import choose, remember
from les_ui.views.lessons import LESSONS
from les_ui.views.lessons.lesson import show_lesson
from les_ui.widgets.shell import page

with page("Lessons"):
    keys = list(LESSONS)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Lessons", anchor=False, width="content")
        key = choose(
            "Lesson",
            "lesson",
            keys,
            keys[0],
            widget=st.segmented_control,
            format_func=lambda key: LESSONS[key].title,
            required=True,
            label_visibility="collapsed",
        )
        if key != keys[-1]:
            st.button(
                "Next lesson",
                on_click=remember,
                args=("lesson", keys[keys.index(key) + 1]),
                type="tertiary",
                icon=":material/arrow_forward:",
                icon_position="right",
            )
    show_lesson(LESSONS[key])
