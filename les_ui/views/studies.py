"""A study's stored result, and its quick rerun."""

from pathlib import Path

import pandas as pd
import streamlit as st

from les_core.data.sources import check_data, native_size
from les_core.jobs.job import JobRequest
from les_core.studies.definitions import COMMON_DIFFERENCES, STUDIES
from les_core.studies.findings import FAILS, HOLDS, OPEN, VERDICT_RULE, Finding
from les_core.studies.stored import bundled_table, parts_beside, read_table
from les_core.studies.study import Study
from les_ui.figures.studies import part_chart, study_chart
from les_ui.figures.words import UNLABELLED_TERMS, MetricNames, explained, few_images_note
from les_ui.session import visitor, work
from les_ui.session.messages import escape_markdown
from les_ui.widgets.explorable import show_explorable
from les_ui.widgets.model_menus import ROLE_NAMES, select_roles
from les_ui.widgets.pictures import show_banner
from les_ui.widgets.selection import select_data
from les_ui.widgets.tables import show_table, table_downloads

STYLES = {HOLDS: "good", FAILS: "bad"}
MARKS = {HOLDS: ":green[✓]", FAILS: ":red[✗]", OPEN: ":gray[?]"}


@st.cache_resource(show_spinner=False)
def _stored_parts(name: str) -> tuple[Finding, pd.DataFrame]:
    parts = read_table(parts_beside(bundled_table(name))).drop(columns="format")
    return Finding.of(STUDIES[name], parts), parts


def study_label(name: str) -> str:
    finding, _ = _stored_parts(name)
    return f"{STUDIES[name].title} {' '.join(MARKS[word] for word in finding.verdicts.values())}"


def show_study(study: Study) -> None:
    finding, parts = _stored_parts(study.name)
    stored = bundled_table(study.name)
    headline = f"{finding.sentence} {study.beyond(_figures(study.name, stored)[0])}"
    show_banner(f"{finding.tally}.", headline, STYLES.get(finding.word, ""))
    st.markdown(f"**The paper's claim** ({study.source}): {study.claim}")
    if jargon := explained(f"{study.claim} {study.differences}"):
        st.caption(jargon)
    for number, (part, row) in enumerate(zip(study.parts, parts.itertuples(), strict=True)):
        words, chart = st.columns([3, 2], vertical_alignment="center")
        effect = (row.effect, row.effect_low, row.effect_high)
        words.markdown(
            f"{MARKS[row.verdict]} **{part.claim[0].upper()}{part.claim[1:]}**: {row.verdict}  \n"
            + ":small[{}: **{:.3f}** ({:.3f} to {:.3f})".format(part.measure, *effect)
            + f"; it must be {part.margin}.]"
        )
        with chart:
            show_explorable(part_chart(part, *effect), f"part-{study.name}-{number}")
    st.caption(f"Green is where the claim holds. {VERDICT_RULE}")
    table_downloads(parts, f"{study.name}-parts", "The parts")
    show_explorable(_figures(study.name, stored)[1], "stored-charts")
    st.caption("Dots are means over three seeds; whiskers reach the lowest and the highest.")
    st.markdown(f"**How our setting differs**  \n{study.differences}")
    st.caption(COMMON_DIFFERENCES)
    _show_numbers(study, stored, "The stored numbers")
    _rerun(study)


def _rerun(study: Study) -> None:
    st.subheader("Rerun it", anchor=False)
    job = work.side_job(f"study {study.name}")
    with st.container(horizontal=True, vertical_alignment="bottom", width=640):
        data = select_data("study", "cifar100")
        models = select_roles("study", list(ROLE_NAMES), native_size(data or ""))
        pressed = st.button("Run on the quick budget", disabled=not data or work.is_running(job))
    if pressed and data:
        arguments = {
            "name": study.name,
            "data": check_data(visitor.workspace(), data),
            "models": models,
            "jobs": 1 if visitor.in_class() else None,
        }
        work.launch(
            job, JobRequest(workspace=visitor.workspace(), module="studying", arguments=arguments)
        )
    work.follow(job)
    result = job.folder / f"{study.name}.csv"
    if result.exists() and not work.is_running(job):
        table, charts = _figures(study.name, result)
        used = ", ".join(table["data"].unique())
        st.caption(
            escape_markdown(
                f"Your last run, on {used}: one seed, few images and short training give "
                "figures, but no verdict. " + few_images_note(int(table["test_images"].min()))
            )
        )
        show_explorable(charts, "own-charts")
        _show_numbers(study, result, "Your numbers")


def _show_numbers(study: Study, path: Path, label: str) -> None:
    table, _ = _figures(study.name, path)
    with (box := st.expander(label, on_change="rerun", key=label)):
        if box.open:
            show_table(table)
            table_downloads(table, path.stem, label)


def _figures(name: str, path: Path) -> tuple[pd.DataFrame, str]:
    return _drawn(name, path, path.stat().st_mtime_ns)


@st.cache_resource(max_entries=40, show_spinner=False)
def _drawn(name: str, path: Path, modified: int) -> tuple[pd.DataFrame, str]:
    table, charts = read_table(path), []
    for chart in STUDIES[name].charts:
        stands_in = chart.y in UNLABELLED_TERMS and not table["labelled"].all()
        title = MetricNames(labelled=False).name(chart.y) if stands_in else chart.title
        note = f'<p class="small">{chart.note}</p>' if chart.note else ""
        charts.append(f"<div>{study_chart(chart, table, title)}{note}</div>")
    return table, f'<div class="panels" style="--panel:25rem">{"".join(charts)}</div>'
