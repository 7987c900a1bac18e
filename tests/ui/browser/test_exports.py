"""What is exported is what is shown."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import pandas as pd
import pytest

from les_core import evaluate

AWKWARD = "[1] 50% of a_b & ε"
PREAMBLE = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{booktabs,amssymb}"
TABLE = """table => [...table.querySelectorAll("td[title]")].map((cell) => [
  cell.title, cell.querySelector("b").firstChild.textContent,
  cell.querySelector("small").textContent, cell.textContent.includes("•")])"""


def compiles(table):
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    document = table.with_name("document.tex")
    document.write_text(rf"{PREAMBLE}\begin{{document}}\input{{{table.name}}}\end{{document}}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", document.name]
    done = subprocess.run(command, cwd=table.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-1500:]


def test_the_files_of_compare_hold_its_table(server, visit, tiles, tmp_path):
    own = evaluate("cifar10", tiles[:60], {AWKWARD: tiles[:40] ^ 7})
    student = visit(server)
    student.open("compare?k=80&rows=cifar10*fourier")
    student.upload(own.save(tmp_path / "[mine].safetensors"))
    student.sees("[mine] (saved)")
    shown = student.page.locator(".heat table").evaluate(TABLE)
    table = pd.read_csv(student.download("CSV", tmp_path / "table.csv"))
    latex = student.download("LaTeX", tmp_path / "table.tex").read_text()

    rows = {f"{row.detector}, {row.case}": row for row in table.itertuples()}
    assert rows.keys() == {title for title, *_ in shown} >= {"cifar10, mean"}
    for title, figure, interval, is_fitted in shown:
        assert (f"{rows[title].rate:.0%}", rows[title].fitted_on) == (figure, is_fitted)
        typeset = rf"{figure[:-1]}\% ({interval.replace('–', r'{\textendash}')})"
        assert typeset + r"{\textbullet}" * is_fitted in latex
    assert any(is_fitted for *_, is_fitted in shown)
    assert set(table["k"]) == {80}
    assert re.search("Harmless.*JPEG", latex)
    assert "60 of " in latex
    compiles(tmp_path / "table.tex")


def test_the_files_of_threshold_hold_its_marks(server, visit, tiles, tmp_path):
    own = evaluate("cifar10", tiles[:60], {AWKWARD: tiles[:40] ^ 1, "[2]": tiles[:40] ^ 3})
    student = visit(server)
    student.open("threshold?k=70")
    student.pick("Images", "A saved evaluation")
    student.upload(own.save(tmp_path / "mine.safetensors"))
    student.sees(f"attacked: {AWKWARD}")
    student.page.locator(".k-control input").press("ArrowRight")
    student.sees("Every attack at K = 70.5")
    charts = student.page.locator(".charts .sketch").all()
    for chart, mark, place in zip(charts, ("line", "circle"), ("x1", "cx"), strict=False):
        with student.page.expect_download() as arriving:
            chart.locator(".download").click()
        file = ElementTree.parse(arriving.value.path())
        (drawn,) = file.findall(f".//{{*}}g/{{*}}{mark}")
        assert drawn.get(place) == chart.locator(f"g {mark}").get_attribute(place)
        assert AWKWARD in "".join(file.getroot().itertext())

    caught = student.page.locator("[data-shows=detection_rate]").inner_text()
    table = pd.read_csv(student.download("This table as CSV", tmp_path / "table.csv"))
    assert f"{table['detection_rate'][0]:.1%}" == caught
    latex = student.download("This table as LaTeX", tmp_path / "table.tex")
    assert caught.replace("%", r"\%") in latex.read_text()
    compiles(latex)
