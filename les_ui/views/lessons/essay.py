"""A chapter to read: prose, a prediction, and then the figure that settles it."""

from html import escape

import streamlit as st

from les_ui.views.lessons import progress, stored
from les_ui.views.lessons.blocks import lead_to, show_answer, show_figure, show_tries, source
from les_ui.views.lessons.chapters import Chapter, Section, chapter
from les_ui.views.lessons.contents import GLOSSARY, TITLES
from les_ui.views.lessons.glossary import Reminders, show_terms
from les_ui.views.lessons.questions import QUESTIONS, Question


def show_essay(key: str) -> None:
    with st.container(key="book", horizontal=True):
        with st.container(key="contents"):
            _show_contents(key)
        with st.container(key="essay"):
            if key == GLOSSARY:
                show_terms()
            else:
                _show_chapter(chapter(key))


def _show_contents(current: str) -> None:
    labels = {
        key: f"**{number}** *{title}*{_tally(title)}"
        for number, (key, title) in enumerate(TITLES.items(), 1)
    }
    for key, label in (labels | {GLOSSARY: "Glossary"}).items():
        kind = "secondary" if key == current else "tertiary"
        lead_to(key, label, f"open-{key}", type=kind)


def _questions(title: str) -> list[str]:
    return [key for key, question in QUESTIONS.items() if question.chapter == title]


def _tally(title: str) -> str:
    done = [progress.prediction(key) is not None for key in _questions(title)]
    if all(done):
        return " :green[✓]"
    return f" :gray[{sum(done)}/{len(done)}]" if any(done) else ""


def _show_chapter(shown: Chapter) -> None:
    following = [*TITLES, GLOSSARY][shown.number]
    with st.container(
        key="kicker",
        horizontal=True,
        horizontal_alignment="distribute",
        vertical_alignment="center",
    ):
        st.caption(f"Chapter {shown.number} of {len(TITLES)}", width="content")
        lead_to(following, "Next →", f"skip-{shown.key}", type="tertiary")
    st.title(shown.title, anchor=False)
    st.html(f'<p class="goal"><b>Goal</b> {escape(shown.goal)}</p>')
    reminders = Reminders(shown.key)
    for number, section in enumerate(shown.sections):
        with st.container(key=f"section-{shown.key}-{number}"):
            _show_section(section, reminders)
    st.header("Exercise", anchor=False)
    st.markdown(shown.exercise.task)
    with st.expander("Worked answer", key=f"worked-{shown.key}"):
        st.markdown(shown.exercise.answer)
    st.header("Go further", anchor=False)
    show_tries(shown)
    with st.container(key="reading"):
        st.markdown(
            "\n".join(
                f"- [{each.title}]({each.url}). {each.by}. {each.note}" for each in shown.reading
            )
        )
    with st.container(key="ending", horizontal=True, horizontal_alignment="distribute"):
        label = f"Next: {TITLES.get(following, 'Glossary')}"
        lead_to(following, label, f"next-{shown.key}", type="primary")
        if answered := [
            key for key in _questions(shown.title) if progress.prediction(key) is not None
        ]:
            st.button(
                "Clear this chapter's answers", type="tertiary", on_click=_clear, args=(answered,)
            )


def _clear(keys: list[str]) -> None:
    for key in keys:
        progress.record(key, None)


def _show_section(section: Section, reminders: Reminders) -> None:
    st.header(section.heading, anchor=False)
    st.markdown(reminders.added_to(section.text), unsafe_allow_html=True)
    if section.formula:
        st.latex(section.formula)
    if section.code:
        with st.expander("The code that computes it", type="compact"):
            st.code(source(section.code))
    if section.question and not _ask(QUESTIONS[section.question]):
        return
    with st.container(key=f"figure-{section.figure}"):
        show_figure(section)
        st.html(f'<p class="point">{escape(section.point)}</p>')
    if section.after:
        st.markdown(reminders.added_to(section.after), unsafe_allow_html=True)
    if section.replays and st.toggle("Train the filters here, and watch them move (a few seconds)"):
        from les_ui.views.inside.why import show_why_it_works

        show_why_it_works(stored.PAPER)


def _ask(question: Question) -> bool:
    """Whether it has been answered."""
    guess, widget = progress.prediction(question.key), f"guess-{question.key}"

    def settle(*, skipping: bool) -> None:
        option = progress.SKIPPED if skipping else st.session_state.get(widget)
        # The second half of a double click must not change the first's answer.
        if option is not None and progress.prediction(question.key) is None:
            progress.record(question.key, option)
            st.session_state.reveal = f".st-key-question-{question.key}:has(.outcome)"

    with st.container(key=f"question-{question.key}"):
        prompt = f"**Predict.** {question.text}"
        if guess is not None:
            st.markdown(prompt)
            show_answer(question, guess)
            return True
        with st.form(f"predict-{question.key}", border=False):
            st.radio(prompt, question.options, None, key=widget)
            notice = st.empty()
            with st.container(horizontal=True, vertical_alignment="center"):
                if st.form_submit_button(
                    "Check my prediction", type="primary", on_click=lambda: settle(skipping=False)
                ):
                    notice.warning("Choose an answer first.")
                st.form_submit_button(
                    "Just show me", type="tertiary", on_click=lambda: settle(skipping=True)
                )
    return False
