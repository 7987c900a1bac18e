import streamlit as st

from les_core.detectors.library import PAPER_DETECTOR, saved_names
from les_core.jobs.runs import Run
from les_ui.session import loaders, visitor
from les_ui.session.choices import choose
from les_ui.session.messages import showing_errors
from les_ui.views.training.actions import keep_worker_warm
from les_ui.views.training.files import delete_button, import_form
from les_ui.views.training.form import new_run_form
from les_ui.views.training.monitor import show_run
from les_ui.widgets.stages import show_replay

settings, view = st.columns([1, 2.3], gap="large")
with settings:
    st.title("Train a detector", anchor=False)
    with showing_errors():
        new_run_form()
    with st.expander("Import a detector"), showing_errors():
        import_form()
with view:
    runs = [run.name for run in Run.all(visitor.workspace())]
    names = list(dict.fromkeys([*runs, *saved_names(visitor.workspace())]))
    if not names:
        st.markdown(
            "Training first attacks real images, then teaches one layer at a time to tell each "
            "from its attacked copy. A finished layer is **frozen**: later stages build on it "
            "and never change it. Play this replay, or press **Train all stages** for your own."
        )
        show_replay(loaders.detector(PAPER_DETECTOR))
    else:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            # A run that another tab starts must not take the place of the one on screen.
            shown = st.session_state.get("shown-run")
            default = shown if shown in names else names[0]
            run = Run(visitor.workspace(), choose("Your runs", "run", names, default, width=300))
            st.session_state["shown-run"] = run.name
            delete_button(run)
        show_run(run)
keep_worker_warm()
