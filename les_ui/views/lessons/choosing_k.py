import numpy as np
import plotly.graph_objects as go
import streamlit as st

from les_core.attacks.catalogue import PGD
from les_core.detectors.calibration import percentile_threshold
from les_core.evaluation import metrics
from les_ui.figures.base import axis, layout, line, rule
from les_ui.figures.colours import NATURAL, SERIES
from les_ui.session.choices import K_VALUES
from les_ui.views.lessons.lesson import BANDS, Lesson, band, bundled_evaluation
from les_ui.widgets.pictures import show, show_cards

ATTACK = PGD[2]
SAMPLE = 200


def answer() -> tuple[str, str]:
    evaluation = bundled_evaluation()
    rates = evaluation.trial_of(ATTACK).figures(evaluation.threshold())
    caught, alarms = rates["detection_rate"], rates["false_alarm_rate"]
    precision = float(metrics.precision(caught, alarms, 0.01))
    return (
        band(precision),
        (
            f"Only {precision:.0%}. It catches {caught:.0%} of a few attacks, and flags "
            f"{alarms:.1%} of very many natural images."
        ),
    )


def explore() -> None:
    evaluation = bundled_evaluation()
    trial = evaluation.trial_of(ATTACK)
    first, second, third = st.columns(3)
    share = first.select_slider(
        "Share of attacks", (0.001, 0.01, 0.05, 0.2, 0.5), 0.01, "{:.1%}".format
    )
    miss = second.select_slider("Cost of a miss", (1, 3, 10, 30, 100, 1000), 30)
    alarm = third.select_slider("Cost of a false alarm", (1, 3, 10, 30, 100), 1)
    rates = trial.rates(percentile_threshold(evaluation.calibration, K_VALUES))
    caught, alarms = rates["detection_rate"], rates["false_alarm_rate"]
    costs = metrics.expected_cost(caught, alarms, share, miss, alarm)
    best = int(costs.argmin())
    precision = metrics.precision(caught[best], alarms[best], share)
    left, right = st.columns(2)
    with left:
        figure = layout(
            190,
            xaxis=axis("K"),
            yaxis=axis("cost an image", rangemode="tozero"),
            shapes=[rule(K_VALUES[best], "")],
        )
        show(go.Figure([line(K_VALUES, costs, "cost", SERIES[1])], figure), "cost")
        remark = "nothing is flagged" if np.isnan(precision) else f"precision {precision:.0%}"
        show_cards([("Best K", f"{K_VALUES[best]:g}", remark, "")])
    with right:
        _wobble(evaluation.calibration, trial.natural[:, -1])


def _wobble(pool: np.ndarray, test: np.ndarray) -> None:
    chart = st.container()
    if st.button(f"Redraw the {SAMPLE} calibration images"):
        st.session_state.draws = st.session_state.get("draws", 1) + 1
    random = np.random.default_rng(0)
    thresholds = np.array(
        [
            percentile_threshold(random.choice(pool, SAMPLE, replace=False), 95)
            for _ in range(st.session_state.get("draws", 1))
        ]
    )
    alarms = metrics.flagged_rate(test, thresholds)
    dots = line(
        thresholds,
        alarms,
        "draws",
        NATURAL,
        mode="markers",
        marker={"size": [7] * (len(alarms) - 1) + [14]},
    )
    settings = layout(
        190,
        xaxis=axis("threshold at K = 95", range=np.percentile(pool, [88, 99]).tolist()),
        yaxis=axis("false alarms", tickformat=".0%", range=[0, 0.12]),
        shapes=[rule(0.05, "aim", across=True)],
    )
    with chart:
        show(go.Figure([dots], settings), "wobble")
    st.caption(
        f"Draws: {len(alarms)}. Real false alarms run from {alarms.min():.1%} to "
        f"{alarms.max():.1%}."
    )


LESSON = Lesson(
    key="choosing-k",
    title="4 · Choosing K",
    question=(
        f"One image in a hundred is attacked with {ATTACK.title}, and K is 95. What share of the "
        "alarms are real attacks?"
    ),
    options=BANDS,
    answer=answer,
    explore=explore,
    formula=r"\begin{aligned}\text{cost} &= p\,(1-\text{caught})\,c_\text{miss}\\"
    r"&+ (1-p)\,\text{alarms}\;c_\text{alarm}\end{aligned}",
    code=lambda: metrics.expected_cost,
)
