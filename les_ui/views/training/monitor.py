"""Watching a run, and what can be done with it next."""

import streamlit as st

from les_core.detectors.baselines.baseline import Baseline
from les_core.detectors.les.recipe import Recipe
from les_core.detectors.les.trace import Trace
from les_core.detectors.library import require_les
from les_core.jobs.job import Status
from les_core.jobs.runs import Run
from les_ui.figures.words import few_images_note, needs
from les_ui.session import loaders, work
from les_ui.session.choices import remember
from les_ui.session.messages import escape_markdown, showing_errors
from les_ui.views.training import actions
from les_ui.views.training.files import show_files
from les_ui.views.training.form import stage_editor
from les_ui.views.training.tuning import show_tuning
from les_ui.widgets.explorable import show_explorable
from les_ui.widgets.selection import evaluate_unasked
from les_ui.widgets.shell import PAGES
from les_ui.widgets.stages import in_a_row, stage_panel


def show_run(run: Run) -> None:
    with st.container():
        if run.saved:
            with showing_errors():
                _warn_of_chance(run)
    if run.planned:
        _show_training(run)
    elif isinstance(baseline := loaders.any_detector(run.name), Baseline):
        st.markdown(
            f"A baseline ({needs(baseline)}) with a threshold of your own. It has no stages."
        )
    else:
        _show_imported(run)


def _warn_of_chance(run: Run) -> None:
    detector = loaders.any_detector(run.name)
    if detector.warning and (not run.planned or run.has_trained(require_les(detector))):
        st.warning(detector.warning)


def _show_imported(run: Run) -> None:
    detector, job = loaders.detector(run.name), run.evaluation_job("standard")
    with st.container():
        evaluate_unasked(detector)
        if not (work.is_running(job) or loaders.evaluation(detector)):
            st.caption("It has not been evaluated. Choose images for that on the Threshold page.")
    work.follow(job)
    show_stages(detector.recipe, list(detector.traces), len(detector.traces))
    with st.container(horizontal=True):
        show_files(run)


def _show_training(run: Run) -> None:
    running = work.is_running(run.job)
    with st.container():
        if not running:
            with showing_errors():
                _next_steps(run)
    work.follow(run.job, lambda status: _stages(run, status))
    if not running:
        with st.container(horizontal=True):
            _redo(run)
            show_files(run)
    if run.finished:
        with showing_errors():
            show_tuning(run)


def show_stages(recipe: Recipe, traces: list[Trace], done: int) -> None:
    """`traces` may hold one more than the stages done: the one in training."""
    panels = (stage_panel(recipe, index, traces, (done, -1)) for index in range(len(recipe.stages)))
    show_explorable(in_a_row(panels), "stages")


def _stages(run: Run, status: Status) -> None:
    stages = run.stages()
    live = run.snapshot(len(stages)) if status.state == "running" else None
    traces = [stage.trace for stage in (*stages, live) if stage]
    show_stages(run.plan.recipe, traces, len(stages))
    if traces:
        st.caption(
            "Watch the hills part. They are the energies of held-out images, and of their copies "
            f"attacked through {escape_markdown(run.plan.substitute)}. ROC-AUC is 0.5 when orange "
            "and blue coincide, and 1 when they do not touch. "
            + few_images_note(traces[0].energies.shape[-1], "held-out")
        )


def _next_steps(run: Run) -> None:
    done, count = len(run.stages()), len(run.plan.recipe.stages)
    if run.finished:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown("**Finished, evaluated and saved.**", width="content")
            for label, page in (
                ("See its energies", "Energies"),
                ("Choose its threshold", "Threshold"),
            ):
                kind = "primary" if page == "Energies" else "secondary"
                if actions.run_button(run, label, type=kind):
                    remember("detector", run.name)
                    st.switch_page(PAGES[page])
        return
    with st.container(horizontal=True):
        resume = actions.run_button(
            run, "Resume" if done < count else "Evaluate and save", type="primary"
        )
        one_stage = done < count - 1 and actions.run_button(run, f"Stage {done + 1} only")
    if resume or one_stage:
        actions.resume(run, one_stage=one_stage)
        st.rerun()


def _redo(run: Run) -> None:
    recipe, done = run.plan.recipe, len(run.stages())
    with st.popover("Redo a stage", key=f"redo-{run.stamp}"), showing_errors():
        reached = range(min(done + 1, len(recipe.stages)))
        index = st.radio("Stage", reached, format_func=lambda i: str(i + 1), horizontal=True)
        st.caption("Later stages are trained again after it. Equal settings give an equal result.")
        (stage,) = stage_editor(
            recipe.stages[index : index + 1], f"redo-{run.stamp}-{index}", resizable=False
        )
        if actions.run_button(run, f"Redo stage {index + 1} of “{run.name}”", type="primary"):
            actions.redo(run, index, stage)
            st.rerun()
