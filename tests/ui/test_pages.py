"""The pages, where a browser would add nothing."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from support import ROOT, app_test, stored_evaluation, workspace

from les_core import load_detector
from les_core.attacks.catalogue import CATALOGUE, PGD
from les_core.base.progress import silent
from les_core.base.workspace import CHECKPOINTS
from les_core.classroom.dispatch import Dispatcher
from les_core.classroom.tokens import new_token
from les_core.detectors.library import save_as, saved_path
from les_core.jobs import evaluating
from les_core.jobs.job import Job, Status
from les_core.jobs.runs import Run
from les_core.studies.definitions import STUDIES
from les_core.studies.stored import bundled_table, read_table
from les_ui.figures.energies import histogram, layer_rules
from les_ui.figures.studies import study_chart
from les_ui.session import loaders, visitor
from les_ui.views.energies import separation_remark
from les_ui.widgets.shell import PAGES
from les_ui.widgets.stages import replay


@pytest.fixture(autouse=True)
def started(monkeypatch):
    """The orders given, by job folder. Their jobs count as running, but no process is started."""
    orders, status = {}, Job.status

    def start(job, order):
        job.report(Status(state="running"))
        orders[job.folder] = order

    monkeypatch.setattr(Job, "start", start)
    monkeypatch.setattr(
        Job, "status", lambda job: Status(state="running") if job.folder in orders else status(job)
    )
    return orders


@pytest.fixture
def stored(home):
    """The runs `finished` and `one stage`, and the detector `own photos`."""
    shutil.copytree(ROOT / "tests/stored-v1/home", home)


@pytest.fixture
def full_class(monkeypatch, home):
    monkeypatch.setenv("LES_CLASS_CODES", "JOIN TEACHER")
    roster = visitor.classroom()
    token = roster.admit(new_token(), "JOIN", "Ada").token
    monkeypatch.setattr(visitor, "_held_token", lambda: token)
    roster.dispatcher = Dispatcher(capacity=0)
    own = roster.workspace(roster.person(token))
    shutil.copytree(ROOT / "tests/stored-v1/home", own.home)
    return own


def open_page(name, **link):
    page = app_test(name, **link)
    assert not page.run().exception
    return page


def press(page, label):
    (button,) = (each for each in page.button if each.label.replace("\\", "").startswith(label))
    assert not button.click().run().exception


def charts(page):
    return " ".join(each.proto.json for each in page.get("bidi_component"))


def said(elements):
    return " ".join(element.value for element in elements).replace("\\", "")


@pytest.mark.parametrize(
    ("script", "view"),
    [
        *((script.stem, None) for script in PAGES.values()),
        ("attack", "Check many"),
        ("attack", "Recalibrate"),
        ("break_it", "Everyday changes"),
        ("break_it", "A whole test set"),
    ],
)
def test_every_page_runs(stored, script, view):
    page = app_test(script)
    page.query_params.update({"classifier": "cifar10-vgg"} | ({"view": view} if view else {}))
    assert not (page.run().exception or page.error)
    assert page.title


@pytest.mark.parametrize(
    ("name", "link"),
    [
        *(
            (name, {"detector": path.stem, "box": "white"})
            for path in sorted((CHECKPOINTS / "detectors").iterdir())
            for name in ("energies", "threshold")
        ),
        *(("studies", {"study": study}) for study in STUDIES),
        *(("attack", {"attack": attack, "detector": "cifar10"}) for attack in CATALOGUE),
    ],
    ids=str,
)
def test_every_stored_view_draws(name, link):
    page = open_page(name, **link)
    assert not page.error
    assert "<polyline" in charts(page) or "<circle" in charts(page)


def run_names():
    return {run.name for run in Run.all(workspace())}


@pytest.mark.parametrize("replaced", [False, True])
@pytest.mark.parametrize("label", ["Delete “one stage”", "Resume", "Stage 2 only", "Redo stage 1"])
def test_a_stale_tab_acts_on_no_other_run(stored, started, label, replaced):
    page, run = open_page("train", run="one stage"), Run(workspace(), "one stage")
    plan = run.plan
    run.delete()
    if replaced:
        Run.create(workspace(), plan, run.name)
    before = {run.name: (run.stamp, len(run.stages())) for run in Run.all(workspace())}
    press(page, label)
    assert {run.name: (run.stamp, len(run.stages())) for run in Run.all(workspace())} == before
    assert not started
    assert "“one stage” had already been deleted or changed" in said(page.toast)


def test_a_run_from_another_tab_does_not_take_the_screen(stored):
    page = open_page("train")
    shown = page.selectbox("widget-run").value
    Run.create(workspace(), Run(workspace(), shown).plan, "newer")
    press(page, f"Delete “{shown}”")
    assert run_names() == {"finished", "one stage", "newer"} - {shown}


def test_training_twice_starts_one_run(started):
    page = open_page("train")
    press(page, "Train all stages")
    press(page, "Train all stages")
    assert (run_names(), len(started), len(page.error)) == ({"my fast"}, 1, 0)


@pytest.mark.parametrize("label", ["Train all stages", "Redo stage 1"])
def test_a_refusal_by_the_queue_changes_nothing(full_class, label):
    page = open_page("train", run="finished")
    press(page, label)
    assert "queue is full" in said(page.error)
    assert {path.name for path in (full_class.home / "runs").iterdir()} == {"finished", "one stage"}
    assert len(Run(full_class, "finished").stages()) == 3


def test_the_files_of_an_earlier_detector_say_so(stored):
    def labels():
        drawn = "".join(part.proto.body for part in open_page("train", run="finished").get("html"))
        return re.findall(r" download>(.*?)</a>", drawn)

    run = Run(workspace(), "finished")
    assert labels() == ["Report", "Detector file"]
    run.redo(1, run.plan.recipe.stages[1].changed(width=4))
    assert labels() == ["Report (earlier detector)", "Detector file (earlier detector)"]


def test_a_discarded_attempt_is_not_shown_after_resume(stored):
    run = Run(workspace(), "one stage")
    run.write_stage(1, Run(workspace(), "finished").snapshot(1), live=True)
    page = open_page("train", run=run.name)
    press(page, "Resume")
    cards = charts(page)
    assert (cards.count("<b>waiting</b>"), cards.count("<b>training</b>")) == (2, 0)


@pytest.mark.parametrize(("page", "parameter"), [("train", "run"), ("energies", "detector")])
def test_an_imported_detector_is_evaluated_unasked_and_once(detector, started, page, parameter):
    save_as(workspace(), detector, "handed in")
    open_page(page, **{parameter: "handed in"})
    (order,) = started.values()
    assert order.arguments == {"detector": "handed in", "data": "photo-tiles", "suite": "standard"}
    started.clear()
    open_page(page, **{parameter: "handed in"})
    assert not started


def test_an_evaluation_on_a_small_folder(detector, tile_folder):
    save_as(workspace(), detector, "handed in")
    job = Run(workspace(), "handed in").evaluation_job("standard")
    evaluating.work(workspace(), job.folder, silent, "handed in", str(tile_folder), "standard")
    count = len(stored_evaluation("handed in").labels)
    page = open_page("threshold", detector="handed in", k="50.0")
    assert "Every attack at K = 50" in said(page.subheader)
    assert f"only {count} test images" in said(page.warning)
    assert any("<img" in block.proto.body for block in page.get("html"))
    shutil.rmtree(tile_folder)
    captions = said(page.run().caption)
    assert "With this data set on the machine" in captions
    assert "None at this K" not in captions


def test_compared_runs_are_kept_and_marked_at_chance(detector):
    last = detector.traces[-1]
    blind = replace(last, energies=np.ones_like(last.energies))
    save_as(workspace(), replace(detector, traces=(*detector.traces[:-1], blind)), "blind")
    page = open_page("compare", view="Settings")
    page.multiselect[0].set_value(["cifar100", "blind"]).run()
    for view in ("Results", "Settings"):
        page.query_params["view"] = view
        page.run()
    assert page.multiselect[0].value == ["cifar100", "blind"]
    assert "ended at chance" in said(page.warning)


def test_a_detector_that_has_gone_is_not_swapped_silently(stored):
    page = open_page("energies", detector="finished")
    saved_path(workspace(), "finished").unlink()
    assert "`finished` is no longer available" in said(page.run().toast)


def bundled(name):
    return load_detector(name), stored_evaluation(name).trial_of(PGD[2])


def test_the_remark_on_separation_follows_the_figures():
    assert "grows with depth" in separation_remark(*bundled("cifar10-paper"))
    assert "does not grow" in separation_remark(*bundled("cifar10-hardened"))


def test_the_replay_has_room_for_every_frame():
    drawn = " ".join(
        f for part in replay(load_detector("cifar10-sensitive")).parts for f in part["frames"]
    )
    hills = re.findall(r'points="([^"]*)" stroke="[^"]*" fill="#', drawn)
    # A hill that is cut off would touch the top, which is 0.
    assert 0 < min(int(y) for hill in hills for y in hill.split()[1::2]) < 100


def test_a_replay_keeps_each_finished_layer_beside_the_one_in_training():
    detector = load_detector("cifar10-paper")
    figure = replay(detector)
    for place, (stage, _) in enumerate(figure.controls["moment"].values):
        shown = [part["frames"][part["order"][place]] for part in figure.parts]
        states = [re.search("<b>(.*?)</b>", panel)[1] for panel in shown]
        assert states == (["frozen"] * stage + ["training"] + ["waiting"] * 2)[:3]


@pytest.mark.parametrize(
    ("name", "detector"),
    [
        *((name, "cifar10-paper") for name in ("energies", "threshold", "inside")),
        *((name, "general") for name in ("attack", "break_it")),
    ],
)
def test_the_detector_that_a_page_opens_on(name, detector):
    (menu,) = (each for each in open_page(name).selectbox if each.label == "Detector")
    assert menu.value == detector
    assert all(" · " in option for option in menu.options)


@pytest.mark.parametrize("name", STUDIES)
def test_a_series_keeps_a_colour_of_its_own(name):
    table = read_table(bundled_table(name))
    drawn = "".join(study_chart(chart, table, "") for chart in STUDIES[name].charts)
    pairs = set(re.findall(r'<b style="color:(#\w+)">(.*?)</b>', drawn))
    assert len(pairs) == len({series for _, series in pairs})
    for chart in STUDIES[name].charts:
        colours = re.findall(r'<b style="color:(#\w+)">', study_chart(chart, table, ""))
        assert len(colours) == len(set(colours))


def test_labels_on_a_linear_axis_have_a_line_each():
    detector, trial = bundled("cifar10")
    chart = histogram(trial.energies(), "", layer_rules(detector, 2, 3, 0.2), log=False)
    assert len(set(re.findall(r'dy="([\d.]+)em"[^>]*>(?:λ.|threshold)<', chart))) == 3


def test_a_saved_baseline_can_be_deleted():
    save_as(workspace(), load_detector("high-pass"), "my filter")
    page = open_page("train", run="my filter")
    press(page, "Delete “my filter”")
    assert not list(workspace().home.rglob("my filter*"))


def test_a_result_of_earlier_settings_is_marked():
    page = open_page("attack", classifier="cifar10-vgg")
    assert not page.warning
    page.slider("lab-eps").set_value(2).run()
    assert "earlier settings" in said(page.warning)
    next(button for button in page.button if button.label == "Attack").click().run()
    assert not page.warning


def test_a_black_box_chart_says_whose_margin_it_shows():
    page = open_page("break_it", attacker="cifar10-mobilenet")
    assert "margin in the attacker" in charts(page)


def test_a_class_reads_its_test_images_once(full_class, monkeypatch):
    monkeypatch.setattr(visitor, "workspace", lambda: full_class)
    first = loaders.test_images("photo-tiles", 32, 5)
    monkeypatch.setattr(visitor, "workspace", workspace)
    assert loaders.test_images("photo-tiles", 32, 5) is first
