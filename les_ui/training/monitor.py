"""Watching a run, and what can be done with it next."""

import streamlit as st

from les_core.classroom import room
from les_core.detector.recipe import Recipe
from les_core.detector.trace import Trace
from les_core.evaluation.metrics import roc_auc
from les_core.jobs.job import Status
from les_core.jobs.runs import Run
from les_ui import loaders, visitor, work
from les_ui.choices import remember
from les_ui.figures.base import show
from les_ui.figures.energies import histogram, loss_curve, target_rules
from les_ui.pictures import show_cards
from les_ui.shell import showing_errors
from les_ui.training.files import show_files
from les_ui.training.form import stage_editor

COLUMNS = 4


def show_run(run: Run) -> None:
    running = work.is_running(run.job)
    with st.container():
        if not running:
            with showing_errors():
                _next_steps(run)
    work.follow(run.job, lambda status: _stages(run, status))
    if not running:
        with st.container(horizontal=True):
            _redo(run)
            show_files(run.name)


def show_stages(recipe: Recipe, traces: list[Trace], done: int, running: bool) -> None:
    """`traces` may hold one more than the stages done: the one in training."""
    count = len(recipe.stages)
    for first in range(0, count, COLUMNS):
        for index, column in zip(
            range(first, count), st.columns(min(count, COLUMNS)), strict=False
        ):
            stage = recipe.stages[index]
            layer = sum(bool(earlier.width) for earlier in recipe.stages[: index + 1])
            heading = (
                f"Layer {layer}, {stage.width} channels" if stage.width else "All layers together"
            )
            trace = traces[index] if index < len(traces) else None
            thawed = running and done < count and not recipe.stages[done].width
            if index < done:
                state = ("tuning again", "active") if thawed else ("frozen", "frozen")
            else:
                state = ("training", "active") if running and trace else ("waiting", "")
            remark = (
                f"ROC-AUC {roc_auc(*trace.energies[-1]):.3f}" if trace else f"{stage.steps:,} steps"
            )
            with column:
                show_cards([(heading, state[0], remark, state[1])])
                if trace:
                    figure = histogram(
                        trace.energies[-1, 0],
                        trace.energies[-1, 1],
                        height=200,
                        rules=target_rules(recipe.natural_target, stage.target),
                        covering=[trace.energies.min(), trace.energies.max()],
                        bins=40,
                    )
                    show(figure, f"live-{index}")
                    show(loss_curve(trace, stage.steps), f"loss-{index}")


def _stages(run: Run, status: Status) -> None:
    running = status.state == "running"
    stages = run.stages()
    live = run.snapshot(len(stages)) if running else None
    traces = [stage.trace for stage in (*stages, live) if stage]
    show_stages(run.plan.recipe, traces, len(stages), running)
    if traces:
        st.caption(
            "Watch the hills part. They are the energies of held-out images, with one orange hill "
            "for each attack strength; the faintest stays among the blue. ROC-AUC is 0.5 when "
            "orange and blue coincide, and 1 when they do not touch."
        )


def _next_steps(run: Run) -> None:
    done, count = len(run.stages()), len(run.plan.recipe.stages)
    if run.finished:
        if warning := loaders.detector(run.name).warning:
            st.warning(warning)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown("**Finished, evaluated and saved.**", width="content")
            for label, script in (
                ("See its energies", "energies"),
                ("Choose its threshold", "threshold"),
            ):
                if st.button(label, type="primary" if script == "energies" else "secondary"):
                    remember("detector", run.name)
                    st.switch_page(f"pages/{script}.py")
        return
    with st.container(horizontal=True):
        resume = st.button("Resume" if done < count else "Evaluate and save", type="primary")
        one_stage = done < count - 1 and st.button(f"Stage {done + 1} only", key="next-stage")
    if resume or one_stage:
        work.launch(run.job, run.order(one_stage=one_stage))
        st.rerun()


def _redo(run: Run) -> None:
    recipe, done = run.plan.recipe, len(run.stages())
    with st.popover("Redo a stage"), showing_errors():
        reached = range(min(done + 1, len(recipe.stages)))
        index = st.radio("Stage", reached, format_func=lambda i: str(i + 1), horizontal=True)
        st.caption("Later stages are trained again after it. Equal settings give an equal result.")
        (stage,) = stage_editor(
            recipe.stages[index : index + 1], f"redo-{run.name}-{index}", resizable=False
        )
        if st.button("Redo", type="primary"):
            if visitor.is_student():
                room.check_recipe(recipe.changed(stages=[*recipe.stages[:index], stage]))
            visitor.check_space()
            run.redo(index, stage)
            work.launch(run.job, run.order(one_stage=not run.saved))
            st.rerun()
