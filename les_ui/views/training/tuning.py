"""An experiment beside the paper's method: tuning all layers together, after the last stage."""

from contextlib import suppress

import streamlit as st

from les_core.attacks.catalogue import PGD
from les_core.base.errors import LesError
from les_core.classroom import room
from les_core.detectors.library import free_name
from les_core.evaluation.results import Evaluation
from les_core.jobs.runs import Plan, Run
from les_ui.figures.tables import html_table
from les_ui.session import loaders, visitor
from les_ui.session.choices import current_k, remember
from les_ui.session.messages import escape_markdown
from les_ui.views.training import actions


def show_tuning(run: Run) -> None:
    """The tuned detector is a run of its own, so the stage-wise one stays."""
    plan, recipe = run.plan, run.plan.recipe
    if not recipe.is_stage_wise:
        if before := _run_of(plan.changed(recipe=recipe.changed(stages=recipe.stages[:-1]))):
            _compare(before, run)
    elif len(recipe.stages) > 1:
        tuned = plan.changed(recipe=recipe.tuned())
        with st.container(horizontal=True, vertical_alignment="center"):
            is_pressed = actions.run_button(
                run, "Tune all layers together", icon=":material/science:"
            )
            st.caption("An experiment beyond the paper: thaw a copy, and see what that changes.")
        if is_pressed:
            remember("run", (_run_of(tuned) or _start(run, tuned)).name)
            st.rerun()


def _run_of(plan: Plan) -> Run | None:
    for run in Run.all(visitor.workspace()):
        with suppress(LesError):  # Another run's damaged plan is no reason to stop.
            if run.plan == plan:
                return run
    return None


def _start(run: Run, plan: Plan) -> Run:
    if visitor.is_student():
        room.check_recipe(plan.recipe)
    name = free_name(visitor.workspace(), f"{run.name[:40].strip()} tuned")
    return actions.start(plan, name, one_stage=False, done=run.stages())


def _compare(*runs: Run) -> None:
    found = (loaders.evaluation(loaders.detector(run.name)) for run in runs if run.finished)
    evaluations, k = [each for each in found if each], current_k()
    if len(evaluations) < 2 or len({each.header.data for each in evaluations}) > 1:
        return
    header, (before, after) = evaluations[0].header, (_figures(each, k) for each in evaluations)
    st.subheader("Before and after tuning", anchor=False)
    heads = ["", f"{runs[0].name}: one layer at a time", f"{runs[1].name}: tuned together"]
    st.html(html_table(heads, ((name, before[name], after[name]) for name in before)))
    st.caption(
        escape_markdown(
            f"On {evaluations[0].natural_count:,} test images of {header.data}, attacked through "
            f"{header.attacker} (black box), at K = {k:g}. Tuning serves the last layer, so look "
            "at whether the earlier ones still separate."
        )
    )


def _figures(evaluation: Evaluation, k: float) -> dict[str, str]:
    trial, threshold = evaluation.trial_of(PGD[4]), evaluation.threshold(k)
    layers = range(trial.natural.shape[1])
    rates = {eps: evaluation.trial_of(PGD[eps]).rates(threshold) for eps in (1, 2, 4)}
    return {
        "Separation on PGD4, by layer": ", ".join(f"{trial.separation(n):.2f}" for n in layers),
        "ROC-AUC on PGD4, by layer": ", ".join(f"{trial.roc_auc(n):.3f}" for n in layers),
        **{f"PGD{eps} caught": f"{each['detection_rate']:.0%}" for eps, each in rates.items()},
        "False alarms": f"{rates[4]['false_alarm_rate']:.1%}",
    }
