import socket
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import psutil
import pytest
from scipy import stats
from support import ROOT, wait_until, workspace

from les_core import LesError, run_study
from les_core.attacks.catalogue import PGD
from les_core.detectors.registry import KINDS
from les_core.studies import runner
from les_core.studies.cell import BUDGETS, Budget
from les_core.studies.definitions import STUDIES
from les_core.studies.findings import FAILS, HOLDS, OPEN, Evidence, Finding, Part, measure_parts
from les_core.studies.stored import bundled_table, parts_beside, read_table
from les_core.studies.study import rows
from les_ui.figures.studies import study_chart


@pytest.fixture(autouse=True)
def tiny_budget(monkeypatch):
    monkeypatch.setitem(BUDGETS, "quick", Budget("quick", (0,), 30, 40, 64, 0.05))


def run(name, out, **options):
    return run_study(name, out, **{"data": ["photo-tiles"], "jobs": 1} | options)


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [
        (0.02, 0.04, "holds"),
        (0.005, 0.04, "inconclusive"),
        (-1, 0, "does not hold"),
        (0.06, 1, "does not hold"),
    ],
)
def test_a_verdict_follows_from_the_interval(low, high, verdict):
    assert Part("", "", "", None, above=0.01, below=0.05).verdict(low, high) == verdict


def effect_of(values, draws):
    table = pd.DataFrame({"recipe": "paper", "seed": [0, 1, 2], "roc_auc": values})
    table["draws"] = [{"roc_auc": value + draws} for value in values]
    study = replace(STUDIES["layers"], parts=(Part("", "", "", lambda e: e.mean("roc_auc"), 0),))
    return measure_parts(study, table, len(draws)).loc[0, ["effect_low", "effect_high"]].tolist()


def test_an_interval_covers_both_seeds_and_images():
    seeds, draws = [0.5, 0.6, 0.9], np.random.default_rng(0).normal(0, 0.1, 100)
    over_seeds = stats.ttest_1samp(seeds, 0).confidence_interval()
    assert effect_of(seeds, 0 * draws) == pytest.approx(over_seeds)
    over_images = stats.norm.interval(0.95, 0.5, draws.std(ddof=1))
    assert effect_of([0.5] * 3, draws) == pytest.approx(over_images, abs=1e-4)


def test_a_finding_is_one_sentence_from_the_verdicts():
    parts = [Part(f"{name} wins", f"{name} loses", "", None) for name in "abcd"]
    finding = Finding(dict(zip(parts, [HOLDS, FAILS, HOLDS, OPEN], strict=True)))
    assert finding.sentence == "A wins, and c wins; but b loses; it is open whether d wins."
    assert finding.word == "partly"


@pytest.mark.parametrize("name", STUDIES)
def test_stored_results_are_full_drawn_and_documented(name):
    study, table = STUDIES[name], read_table(bundled_table(name))
    assert set(table["seed"]) == {0, 1, 2}
    assert table["test_images"].min() >= 1000
    assert set(table["data"]) == set(study.data)
    assert all("<circle" in study_chart(chart, table, "") for chart in study.charts)
    parts = read_table(parts_beside(bundled_table(name)))
    no_draws = Evidence(
        rows(table, recipe="paper").assign(draws=lambda t: [{}] * len(t)), [0, 1, 2], 0
    )
    for part, row in zip(study.parts, parts.itertuples(), strict=True):
        assert (row.part, row.margin) == (part.claim, part.margin)
        assert row.effect == pytest.approx(part.effect(no_draws)[0], abs=1e-3)
        assert row.verdict == part.verdict(row.effect_low, row.effect_high)
    assert Finding.of(study, parts).sentence in (ROOT / "docs/studies.md").read_text("utf-8")


def test_a_full_run_writes_its_parts_and_a_quick_one_removes_them(tmp_path, monkeypatch):
    monkeypatch.setitem(BUDGETS, "full", Budget("full", (0, 1), 30, 40, 64, 0.02, draws=5))
    run("percentile", tmp_path, budget="full")
    parts = read_table(tmp_path / "percentile.parts.csv")
    assert (parts["effect_low"] <= parts["effect_high"]).tolist() == [True] * 3
    run("percentile", tmp_path)
    assert not (tmp_path / "percentile.parts.csv").exists()


@pytest.mark.parametrize("name", ["lipschitz", "percentile", "data"])
def test_studies_run_on_any_data(name, tmp_path, tile_folder):
    run(name, tmp_path, data=[str(tile_folder)])
    table = read_table(tmp_path / f"{name}.csv")
    assert set(table["data"]) == {"folder my tiles é"}
    assert not {"accuracy", "error"} & set(table)
    assert all("<circle" in study_chart(chart, table, "") for chart in STUDIES[name].charts)


@pytest.mark.parametrize("name", ["layers", "width", "lambda", "attacks", "models", "transfer"])
def test_the_other_studies_run(name, tmp_path, tile_folder, monkeypatch):
    monkeypatch.setitem(BUDGETS, "quick", Budget("quick", (0,), 4, 20, 24, 0.01))
    table = run(name, tmp_path, data=[tile_folder])
    assert table["roc_auc"].dropna().between(0, 1).all()
    assert all("<circle" in study_chart(chart, table, "") for chart in STUDIES[name].charts)


def test_every_rival_learns_a_strong_attack(tmp_path, monkeypatch):
    monkeypatch.setitem(BUDGETS, "quick", Budget("quick", (0,), 60, 40, 240, 0.1))
    monkeypatch.setattr("les_core.studies.definitions.cost.ATTACKS", [PGD[4], PGD[8], PGD[16]])
    monkeypatch.setattr("les_core.detectors.baselines.pca.PCA_TILE", 16)
    monkeypatch.setattr("les_core.detectors.baselines.pca.PCA_TILES", 2000)
    every = rows(run("cost", tmp_path), recipe="paper")
    # Feature Squeezing does better on the weakest of them, which it can undo.
    best = every[every["attack"].isin(["PGD4", "PGD16"])].groupby("variant")["roc_auc"].max()
    assert set(best[best > 0.85].index) == {kind.title for kind in KINDS.values()}
    table = rows(every, attack="PGD8").set_index("variant")
    learners = ["LES", "PCA whitening", "Fourier regression", "Small CNN"]
    assert (table.loc[learners, "roc_auc"] > 0.85).all()
    assert table.loc["LID", "parameters"] > 100_000  # It is charged for the classifier.
    assert table.loc["LES", ["parameters", "operations"]].tolist() == [
        6032,
        32 * 32 * 9 * (3 * 8 + 8 * 16 + 16 * 32),
    ]


def test_finished_cells_survive_an_interruption(tmp_path, monkeypatch):
    def interrupt(task, done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run("lipschitz", tmp_path, progress=interrupt)
    assert not (tmp_path / "lipschitz.csv").exists()
    measured, measure = [], runner._measure
    monkeypatch.setattr(runner, "_measure", lambda *cell: measured.append(cell) or measure(*cell))
    assert run("lipschitz", tmp_path)["variant"].nunique() == 3
    assert len(measured) == 1


def test_a_cluster_gives_the_serial_results(tmp_path, monkeypatch):
    from distributed import LocalCluster

    serial = run("lipschitz", tmp_path / "serial")
    monkeypatch.setenv("LES_HOME", str(tmp_path / "other home"))
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        spread = run("lipschitz", tmp_path / "cluster", scheduler=cluster.scheduler_address)
    pd.testing.assert_frame_equal(spread, serial, check_exact=True)


def test_an_unreachable_scheduler(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "CONNECT_SECONDS", 0.5)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(LesError, match="could not be reached"):
            run("layers", tmp_path, scheduler=f"tcp://127.0.0.1:{ours.getsockname()[1]}")


def test_a_damaged_cell_is_measured_again(tmp_path):
    whole = run("percentile", tmp_path)
    cells = [
        path for path in workspace().cache.iterdir() if path.read_bytes().startswith(b'{"format')
    ]
    assert cells
    for path in cells:
        path.write_bytes(path.read_bytes()[:50])
    pd.testing.assert_frame_equal(run("percentile", tmp_path), whole)


@pytest.mark.parametrize("role", ["substitute", "attacker", "classifier"])
def test_a_model_of_another_size_is_refused(tmp_path, role):
    with pytest.raises(LesError, match=r"tiny-imagenet-mobilenet takes 64-pixel .* at 32 pixels"):
        run("layers", tmp_path, models={role: "tiny-imagenet-mobilenet"})


@pytest.mark.parametrize(
    ("budget", "sizes", "names"),
    [
        ("quick", [100, 100, 40, 100], ["40 images", "100 images"]),
        ("full", [100, 300, 40, 400], ["10%", "100 images", "300 images", "100%"]),
    ],
)
def test_the_data_study_names_and_orders_its_sizes_truly(budget, sizes, names):
    variants = ["100 images", "300 images", "10%", "100%"]
    table = pd.DataFrame({"budget": budget, "variant": variants, "train_images": sizes})
    assert STUDIES["data"].tidy(table)["variant"].tolist() == names


ENDLESS_STUDY = """
import sys, time
from pathlib import Path
from joblib import Parallel, delayed
from les_core.studies import runner

def cell(mark):
    mark.touch()
    time.sleep(600)

with runner._workers(2, None):
    Parallel()(delayed(cell)(Path(sys.argv[1], name)) for name in "ab")
"""


def test_killing_a_study_ends_its_workers(tmp_path):
    def is_alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    with subprocess.Popen([sys.executable, "-c", ENDLESS_STUDY, tmp_path]) as study:
        wait_until(lambda: len(list(tmp_path.iterdir())) == 2)
        workers = psutil.Process(study.pid).children(recursive=True)
        study.kill()
        assert len(workers) >= 2
        wait_until(lambda: not any(map(is_alive, workers)), 30)
