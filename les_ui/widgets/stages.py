"""A detector's stages side by side: while it trains, and as a replay."""

from collections.abc import Iterable
from functools import cache, partial

import streamlit as st

from les_core.base.ranking import roc_auc
from les_core.detectors.les.detector import LesDetector
from les_core.detectors.les.recipe import Recipe
from les_core.detectors.les.trace import Trace
from les_core.evaluation.metrics import separation
from les_ui.figures.energies import KINDS, Hills, loss_curve, target_rules
from les_ui.figures.explorable import Control, Explorable
from les_ui.widgets.explorable import show_explorable
from les_ui.widgets.pictures import card

Moment = tuple[int, int]  # the stage in training, and its snapshot


def stage_panel(recipe: Recipe, index: int, traces: list[Trace], moment: Moment) -> str:
    """Earlier stages are shown as they ended, and later ones wait."""
    stage, (now, snapshot) = recipe.stages[index], moment
    layer = sum(bool(earlier.width) for earlier in recipe.stages[: index + 1])
    heading = f"Layer {layer}, {stage.width} channels" if stage.width else "All layers together"
    if index > now or index >= len(traces):
        return card(heading, "waiting", f"{stage.steps:,} steps")
    trace = traces[index]
    snapshot %= len(trace.steps)
    if index < now:
        is_thawed = now < len(traces) and not recipe.stages[now].width
        state, snapshot = "tuning again" if is_thawed else "frozen", len(trace.steps) - 1
    else:
        state = "training"
    rules = target_rules(recipe.natural_target, stage.target)
    # The axes hold every snapshot, so that it is the hills that move.
    groups = (group for each in trace.energies[::-1] for group in each)
    hills = Hills.holding(groups, "", 36, marks=[rule[0] for rule in rules])
    shown = trace.energies[snapshot]
    remark = f"separation {separation(*shown):.2f}, ROC-AUC {roc_auc(*shown):.3f}"
    marks = hills.draw(*shown), hills.rules(rules)
    return (
        card(heading, state, remark, "frozen" if state == "frozen" else "active")
        + hills.sketch.chart(*marks, legend=KINDS, height=8)
        + loss_curve(trace, stage.steps, snapshot + 1)
    )


def in_a_row(panels: Iterable[str]) -> str:
    body = "".join(f"<div>{panel}</div>" for panel in panels)
    return f'<div class="panels stages">{body}</div>'


def replay(detector: LesDetector, *, from_start: bool = False) -> Explorable:
    recipe, traces = detector.recipe, list(detector.traces)
    moments = [(stage, n) for stage, trace in enumerate(traces) for n in range(len(trace.steps))]

    def caption(moment: Moment) -> str:
        stage, n = moment
        step = f"stage {stage + 1}, step {traces[stage].steps[n]:,}" if stage < len(traces) else ""
        return f"{detector.name}: {step or 'finished'}"

    moments.append((len(traces), 0))
    start = moments[0 if from_start else -1]
    figure = Explorable({"moment": Control("Training", moments, start, caption, plays=True)})

    def panel(index: int) -> str:
        draw = cache(partial(stage_panel, recipe, index, traces))
        # Only the stage in training changes with the snapshot.
        states = (draw((now, n if now == index else 0)) for now, n in moments)
        return figure.following(["moment"], states, "div")

    return figure.showing(in_a_row(map(panel, range(len(traces)))))


def show_replay(detector: LesDetector) -> None:
    show_explorable(_replay(detector.energy_key, detector.name, detector), "replay")


@st.cache_resource(max_entries=32, show_spinner=False)
def _replay(energy_key: str, name: str, _detector: LesDetector) -> Explorable:
    return replay(_detector)
