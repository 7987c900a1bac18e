"""What the Train page does to runs: only to the one on screen, and once however often asked."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from les_core.classroom import room
from les_core.data.sources import check_data
from les_core.detectors.les.recipe import Stage
from les_core.detectors.les.trace import TrainedStage
from les_core.jobs.job import JobRequest
from les_core.jobs.processes import keep_one_warm
from les_core.jobs.runs import Plan, Run
from les_ui.session import visitor, work
from les_ui.session.choices import forget
from les_ui.session.messages import escape_markdown


def run_button(run: Run, label: str, **settings: Any) -> bool:
    """A click is dropped if another run has since taken this one's place, or its name."""
    stamp = run.stamp

    def explain_if_stale() -> None:
        if run.stamp != stamp:
            st.toast(
                escape_markdown(f"“{run.name}” had already been deleted or changed."),
                duration="long",
            )

    return st.button(
        escape_markdown(label), key=f"{label}-{stamp}", on_click=explain_if_stale, **settings
    )


def start(plan: Plan, name: str, *, one_stage: bool, done: Sequence[TrainedStage] = ()) -> Run:
    """Equal plans give equal detectors, so one that is under way is not started again."""
    plan = plan.changed(data=check_data(visitor.workspace(), plan.data))
    with work.launching:
        for run in Run.all(visitor.workspace()):
            if name.strip() in ("", run.name) and work.is_running(run.job) and run.plan == plan:
                return run
        visitor.check_space(adding_detector=True)
        run = Run.create(visitor.workspace(), plan, name)
        try:
            for depth, stage in enumerate(done):
                run.write_stage(depth, stage)
            resume(run, one_stage=one_stage)
        except BaseException:  # A refusal, or Streamlit ending this page for the next click.
            run.remove_folder()
            raise
    return run


def resume(run: Run, *, one_stage: bool) -> None:
    with work.launching:
        if not work.is_running(run.job):
            run.discard_snapshots()
            work.launch(run.job, run.request(one_stage=one_stage))


def redo(run: Run, depth: int, stage: Stage) -> None:
    if visitor.is_student():
        recipe = run.plan.recipe
        room.check_recipe(recipe.changed(stages=[*recipe.stages[:depth], stage]))
    with work.launching:
        if not work.is_running(run.job):
            work.check_room()
            run.redo(depth, stage)
            resume(run, one_stage=not run.saved)


def delete(run: Run) -> None:
    for job in run.jobs:
        work.dispatcher().cancel(job, "you")
    run.delete()
    forget("run")


def keep_worker_warm() -> None:
    """Not while a run is under way, from which it would take the processor."""
    workspace = visitor.workspace()
    is_busy = any(work.is_running(run.job) for run in Run.all(workspace))
    if not (is_busy or work.dispatcher().tickets):
        seconds = room.JOB_SECONDS if visitor.is_student() else None
        request = JobRequest(module="training", arguments={}, workspace=workspace, seconds=seconds)
        keep_one_warm(request.model_dump_json())
