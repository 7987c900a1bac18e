"""A class on loopback. Name a scene to run only that.

lab: thirty visitors browse, set K and attack a photo each, while three of them train.
course: a hundred students vote within 5 s, and then hand in a detector each within a minute.
"""

import io
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import ImageOps
from safetensors.numpy import load_file

from benchmarks.client import Client
from benchmarks.timing import memory
from les_core import Lab, load_detector, read_image
from les_core.data.decode import decode
from les_core.data.tiles import bundled_photos
from les_ui.views.lessons.questions import QUESTIONS
from tests.driving import LES, serving
from tests.support import encoded

CLASS = ("--classroom", "--host", "127.0.0.1")
STUDENTS, VOTE_SECONDS, HAND_IN_SECONDS = 100, 5, 50
QUESTION = next(iter(QUESTIONS.values()))
VISITORS, TRAINERS = 30, 3
THINKING_SECONDS = (1, 5)
BROWSED = ["", "energies", "threshold", "threshold", "studies", "lessons", "attack"]


def own_photo(number):
    photo = read_image(bundled_photos()[number % len(bundled_photos())])
    photo = ImageOps.mirror(photo) if number >= len(bundled_photos()) else photo
    return encoded(photo.resize((4000, 3000)), "JPEG", quality=90)


def visit(server, number, photo):
    chance, client, pages = random.Random(number), Client(server), []

    def browse(names):
        for name in names:
            time.sleep(chance.uniform(*THINKING_SECONDS))
            k = chance.randrange(80, 100)
            pages.append((client.open(name, f"k={k}"), name))
            assert name != "threshold" or any(f"K = {k}" in e.heading.body for e in client.elements)

    time.sleep(chance.uniform(*THINKING_SECONDS))
    pages.append((client.join("train", server.code("Join"), f"Student {number}"), "join"))
    if number < TRAINERS:
        client.run(client.button("Train all stages"))
    browse(BROWSED)
    source = client.widget("button_group", "Image", string_array_value={"data": ["Upload"]})
    client.run(source)
    client.run(source, client.upload("Your images", f"{number}.jpg", photo))
    verdict = client.run(source, client.button("Attack"))
    label = re.search("“(.*?)”", client.text())[1]
    browse(BROWSED[:4])
    for _ in range(150 if number < TRAINERS else 0):
        browse(["train"])
        if "Finished, evaluated and saved" in client.text():
            break
    assert number >= TRAINERS or "Finished" in client.text(), client.errors
    client.socket.close()
    return pages, verdict, label, client.errors


def results(server, futures):
    """With the peak memory of the server and its workers meanwhile."""
    peak = memory(server.process.pid)
    while not all(each.done() for each in futures):
        peak = max(peak, memory(server.process.pid))
        time.sleep(0.3)
    return [each.result() for each in futures], peak


def lab_hour(home):
    photos = [own_photo(number) for number in range(VISITORS)]
    with serving(home, *CLASS) as server, ThreadPoolExecutor(VISITORS) as pool:
        visits = [pool.submit(visit, server, number, photo) for number, photo in enumerate(photos)]
        outcomes, peak = results(server, visits)
    pages, verdicts, labels, errors = zip(*outcomes, strict=True)

    lab = Lab.for_image((224, 224))
    expected = [
        lab.read(lab.classifier.fit(decode(photo, "photo")).pixels).label for photo in photos
    ]
    timed = [page for own in pages for page in own]
    seconds = [each for each, _ in timed]
    print(
        f"{len(seconds)} pages: median {np.median(seconds):.2f} s, 95th percentile "
        f"{np.percentile(seconds, 95):.2f} s"
    )
    print("Slowest:", ", ".join(f"{name} {each:.1f} s" for each, name in sorted(timed)[-8:]))
    print(f"Verdicts: median {np.median(verdicts):.1f} s, slowest {max(verdicts):.1f} s")
    crossed = sum(map(str.__ne__, labels, expected, strict=False))
    print(f"Errors: {sum(map(len, errors))}; crossed results: {crossed}")
    print(f"Peak memory of server and workers: {peak:.2f} GB")


def own_detector(number):
    """Each student's has other weights, and so its own score."""
    detector, chance = load_detector("cifar10-balanced"), np.random.default_rng(number)
    layers = [
        (kernel * chance.normal(1, 0.002, kernel.shape).astype(np.float32), bias)
        for kernel, bias in detector.layers
    ]
    return replace(detector, layers=tuple(layers))


def vote(client, choice, moment):
    """When the answer was sent, and whether the phone then showed that very answer."""
    client.poll_until(lambda: time.monotonic() + client.polling.interval + 0.5 > moment)
    time.sleep(max(0, moment - time.monotonic()))
    button = [each.button for each in client.elements if each.HasField("button")][choice]
    sent = time.monotonic()
    client.run(client.button(button.label), fragment=client.polling.fragment_id)
    shown = f"Counted: {QUESTION.options[choice]}." in client.text()
    client.poll_until(lambda: time.monotonic() > moment + VOTE_SECONDS)
    return sent, shown


def watch(projector, until):
    """The bars each time that the projector got them."""
    frames = []

    def note_frame():
        (bars,) = (e.html.body for e in projector.elements if 'class="tally"' in e.html.body)
        frames.append((time.monotonic(), [int(n) for n in re.findall(r"<b>(\d+)</b>", bars)]))
        return sum(frames[-1][1]) >= STUDENTS or time.monotonic() > until

    projector.poll_until(note_frame)
    return frames


def hold_vote(server, pool, teacher, students):
    teacher.run(teacher.button("Open the vote"))
    chance, start = random.Random(0), time.monotonic() + 5
    choices = [chance.randrange(len(QUESTION.options)) for _ in students]
    moments = [start + chance.uniform(0, VOTE_SECONDS) for _ in students]
    votes = [pool.submit(vote, *each) for each in zip(students, choices, moments, strict=True)]
    (frames, *cast), peak = results(server, [pool.submit(watch, teacher, start + 60), *votes])
    sent, bars = sorted(moment for moment, _ in cast), frames[-1][1]
    # The bars name nobody, so the n-th vote has arrived once they add up to n.
    delays = [
        next((seen for seen, counts in frames if sum(counts) >= count), np.inf) - moment
        for count, moment in enumerate(sent, 1)
    ]
    wanted = [choices.count(option) for option in range(len(bars))]
    print(
        f"{STUDENTS} votes within {sent[-1] - sent[0]:.1f} s reach the projector after: median "
        f"{np.median(delays):.2f} s, slowest {max(delays):.2f} s"
    )
    crossed = sum(not shown for _, shown in cast) + np.abs(np.subtract(bars, wanted)).sum()
    print(f"Votes lost: {STUDENTS - sum(bars)}; crossed: {crossed}")
    return peak


def hand_in(client, number, content, moment):
    """When it was acknowledged, when it was scored, and the score that the student saw."""
    client.poll_until(lambda: time.monotonic() + client.polling.interval > moment)
    client.open("challenge")
    label = next(e.file_uploader.label for e in client.elements if e.HasField("file_uploader"))
    client.run(client.upload(label, f"{number}.safetensors", content))
    assert f"Received {number}.safetensors" in client.text(), client.errors
    acknowledged = time.monotonic()
    client.poll_until(lambda: "Leaderboard: Attacks caught" in client.text())
    shown = re.search(r"Leaderboard: Attacks caught ([\d.]+%)", client.text())[1]
    return acknowledged, time.monotonic(), shown


def caught(detector, hidden, half):
    """Worked out apart from the server, at its default of 5% false alarms."""
    clean = sorted(detector.energy(hidden["calibration"]).tolist(), reverse=True)
    return np.mean(detector.energy(hidden[f"{half}.attacked"]).numpy() > clean[len(clean) // 20])


def course(home):
    def les(*arguments):
        environment = os.environ | {"LES_HOME": str(home)}
        return subprocess.run([LES, *arguments], env=environment, check=True, capture_output=True)

    les("challenge", "create", "Homework", "--deadline", "2999-01-01")
    detectors = [own_detector(number) for number in range(STUDENTS)]
    files = [detector.to_bytes() for detector in detectors]
    with serving(home, *CLASS) as server, ThreadPoolExecutor(STUDENTS + 1) as pool:
        teacher, *students = clients = [Client(server) for _ in range(STUDENTS + 1)]
        teacher.join("vote", server.code("Teacher"))
        for number, student in enumerate(students):
            student.join("vote", server.code("Join"), f"Student {number:03}")
        vote_peak = hold_vote(server, pool, teacher, students)
        chance, start = random.Random(1), time.monotonic()
        handing = [
            pool.submit(hand_in, student, n, files[n], start + chance.uniform(0, HAND_IN_SECONDS))
            for n, student in enumerate(students)
        ]
        handed, peak = results(server, handing)
    acknowledged, scored, shown = zip(*handed, strict=True)
    print(
        f"{STUDENTS} hand-ins: all acknowledged after {max(acknowledged) - start:.0f} s, and "
        f"scored after {max(scored) - start:.0f} s; the longest wait for a score was "
        f"{np.subtract(scored, acknowledged).max():.0f} s"
    )
    # The server has been killed by now.
    marks = pd.read_csv(io.BytesIO(les("challenge", "marks").stdout))
    marks = marks[marks.part == "defence"].reset_index()
    hidden = load_file(next(home.glob("classroom/challenges/*/images.safetensors")))
    crossed = sum(
        (marks.file[n], shown[n], marks.score[n])
        != (
            f"{n}.safetensors",
            f"{caught(detector, hidden, 'leaderboard'):.1%}",
            round(caught(detector, hidden, "marks"), 4),
        )
        for n, detector in enumerate(detectors)
    )
    print(
        f"Hand-ins lost: {STUDENTS - marks.score.count()}; crossed: {crossed}, among "
        f"{marks.score.nunique()} distinct marks; errors: {sum(len(c.errors) for c in clients)}"
    )
    print(f"Peak memory of the server: {max(vote_peak, peak):.2f} GB")


SCENES = {"lab": lab_hour, "course": course}
for scene in sys.argv[1:] or SCENES:
    with tempfile.TemporaryDirectory() as folder:
        SCENES[scene](Path(folder))
