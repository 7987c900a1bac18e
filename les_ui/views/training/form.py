"""Setting up a run."""

import pandas as pd
import streamlit as st

from les_core.attacks.catalogue import CATALOGUE, DETECTOR_AWARE, Attack
from les_core.base.errors import LesError
from les_core.classifiers.library import classifier_names, default_roles, input_size
from les_core.classroom import room
from les_core.detectors.les.presets import PRESETS
from les_core.detectors.les.recipe import MAX_SEED, Recipe, Stage
from les_core.jobs.runs import Plan
from les_ui.figures.words import JARGON, duration, explained
from les_ui.session import visitor, work
from les_ui.session.choices import remember
from les_ui.session.messages import showing_errors
from les_ui.views.training import actions
from les_ui.widgets.attack_controls import setting_widgets
from les_ui.widgets.model_menus import TIMM_HELP, checked_model
from les_ui.widgets.selection import select_data

TRAINING_ATTACKS = [name for name, kind in CATALOGUE.items() if kind.family != DETECTOR_AWARE]
STAGE_COLUMNS = {
    "width": st.column_config.NumberColumn(
        "width", help="Channels; 0 tunes all layers together.", step=1
    ),
    "target": st.column_config.NumberColumn("λa", help="The energy asked of adversarial images."),
    "steps": st.column_config.NumberColumn("steps", step=1),
    "stride": st.column_config.NumberColumn("stride", help="2 halves the map.", step=1),
    "kernel": st.column_config.NumberColumn("kernel", help="Its side: 3 or 1.", step=1),
    "rate": st.column_config.NumberColumn("rate", help="The learning rate.", format="%g"),
}


def new_run_form() -> None:
    left, right = st.columns(2)
    with left:
        data = select_data("train")
    name = right.selectbox("Recipe", list(PRESETS), help=JARGON["recipe"])
    preset = PRESETS[name]
    st.caption(f"{preset.summary} {explained(preset.summary)}")
    left, right = st.columns(2)
    models = classifier_names(visitor.workspace())
    if visitor.is_student():
        models = [model for model in models if input_size(visitor.workspace(), model) <= 64]
    default = default_roles(data or "", preset.recipe.size).substitute
    substitute = left.selectbox(
        "Substitute model",
        models,
        models.index(default) if default in models else 0,
        help=f"The classifier that makes the training attacks, unseen by the detector. {TIMM_HELP}",
        accept_new_options=not visitor.is_student(),
    )
    substitute = checked_model(substitute) or default
    attack = right.selectbox(
        "Attack",
        TRAINING_ATTACKS,
        TRAINING_ATTACKS.index(preset.recipe.attack.name),
        key=f"attack-{name}",
        format_func=lambda name: CATALOGUE[name].title,
    )
    st.caption(CATALOGUE[attack].explanation)
    buttons = st.container()
    with st.expander("Advanced"):
        run_name = st.text_input("Name", placeholder="chosen for you", max_chars=50)
        recipe = _advanced(preset.recipe, attack)
    if visitor.is_student():
        limits = ", ".join(f"{limit:,} {what}" for what, limit in room.RECIPE_LIMITS.items())
        st.caption(f"Limits here: {limits}, and {duration(room.JOB_SECONDS)} for a job.")
        room.check_recipe(recipe)
    with buttons:
        if recipe.is_long:
            seconds = _estimate(
                recipe.model_dump_json(), input_size(visitor.workspace(), substitute)
            )
            st.info(f"The stages will take about {duration(seconds)} on this machine.")
        row = st.container(horizontal=True)
        everything = row.button("Train all stages", type="primary", disabled=not data)
        first_only = row.button("Stage 1 only", disabled=not data)
        if data and (everything or first_only):
            with showing_errors():
                plan = Plan(data=data, substitute=substitute, recipe=recipe)
                remember("run", actions.start(plan, run_name, one_stage=first_only).name)
                st.rerun()


def stage_editor(stages: tuple[Stage, ...], key: str, *, resizable: bool) -> list[Stage]:
    table = st.data_editor(
        pd.DataFrame(map(dict, stages)),
        key=key,
        hide_index=True,
        num_rows="dynamic" if resizable else "fixed",
        column_config=STAGE_COLUMNS,
    ).dropna(how="all")
    table = table.fillna({name: Stage.model_fields[name].default for name in ("stride", "kernel")})
    if table.isna().any(axis=None):
        raise LesError("Fill in every cell of the stage table, or delete the row.")
    return [Stage.checked(**row) for row in table.to_dict("records")]


def _advanced(recipe: Recipe, attack: str) -> Recipe:
    key = recipe.name
    st.caption("One row a stage. Add or delete rows to change the depth.")
    stages = stage_editor(recipe.stages, f"stages-{key}", resizable=True)
    left, right = st.columns(2)
    changes = {
        "stages": stages,
        "natural_target": left.number_input(
            "λn",
            value=recipe.natural_target,
            help="The energy asked of natural images.",
            key=f"low-{key}",
        ),
        "seed": right.number_input("Seed", 0, MAX_SEED, recipe.seed),
        "images": left.number_input(
            "Training pairs", value=recipe.images, step=100, key=f"pairs-{key}"
        ),
        "optimiser": right.selectbox(
            "Optimiser",
            optimisers := ["whitened", "soap", "adam", "sgd"],
            optimisers.index(recipe.optimiser),
            help="Whitened is Adam in coordinates where every 3×3 pattern is equally strong. "
            f"{JARGON['soap']} Plain Adam and SGD stay at chance for thousands of steps.",
            key=f"optimiser-{key}",
        ),
        "padding": left.checkbox("Zero padding", recipe.padding, key=f"padding-{key}"),
        "batch_norm": right.checkbox("Batch norm", recipe.batch_norm, key=f"norm-{key}"),
    }
    kind = CATALOGUE[attack]
    if kind.has_eps:
        text = st.text_input(
            "Attack strengths ε, in 1/255",
            ", ".join(map(str, recipe.epsilons)),
            help="Equal shares of the images are attacked at each.",
            key=f"eps-{key}",
        )
        changes["epsilons"] = text.replace(",", " ").split()
    usual = recipe.attack.settings if attack == recipe.attack.name else {}
    if not usual:
        changes["other_attacks"] = ()
    settings = setting_widgets(kind, f"train-{key}", without=["eps"], defaults=usual)
    return recipe.changed(**changes, attack=Attack.of(attack, **settings))


@st.cache_data(max_entries=64, show_spinner="Timing a few steps…")
def _estimate(recipe: str, size: int) -> float:
    from les_core.workflows.training import estimate_seconds

    with work.attack_queue.turn(work.attack_queue.join(visitor.person(), "timing a recipe")):
        return estimate_seconds(Recipe.model_validate_json(recipe), size)
