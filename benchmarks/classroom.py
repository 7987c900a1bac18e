"""Thirty visitors on loopback browse, set K and attack a photo each, while three of them train."""

import random
import re
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import ImageOps

from benchmarks.client import Client
from benchmarks.timing import memory
from les_core import Lab, read_image
from les_core.data.decode import decode
from les_core.data.tiles import bundled_photos
from tests.driving import serving
from tests.support import encoded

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
    client.open("train")
    code = client.widget("text_input", "Join code", string_value=server.code("Join"))
    pages.append((client.run(code, client.button("Join")), "join"))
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


photos = [own_photo(number) for number in range(VISITORS)]
with (
    tempfile.TemporaryDirectory() as home,
    serving(Path(home), "--classroom", "--host", "127.0.0.1") as server,
    ThreadPoolExecutor(VISITORS) as pool,
):
    visits = [pool.submit(visit, server, number, photo) for number, photo in enumerate(photos)]
    peak = 0
    while not all(each.done() for each in visits):
        peak = max(peak, memory(server.process.pid))
        time.sleep(0.3)
    pages, verdicts, labels, errors = zip(*(each.result() for each in visits), strict=True)

lab = Lab.for_image((224, 224))
expected = [lab.read(lab.classifier.fit(decode(photo, "photo")).pixels).label for photo in photos]
timed = [page for own in pages for page in own]
seconds = [each for each, _ in timed]
print(
    f"{len(seconds)} pages: median {np.median(seconds):.2f} s, 95th percentile "
    f"{np.percentile(seconds, 95):.2f} s"
)
print("Slowest:", ", ".join(f"{name} {each:.1f} s" for each, name in sorted(timed)[-8:]))
print(f"Verdicts: median {np.median(verdicts):.1f} s, slowest {max(verdicts):.1f} s")
print(f"Errors: {sum(map(len, errors))}; crossed results: {sum(map(str.__ne__, labels, expected))}")
print(f"Peak memory of server and workers: {peak:.2f} GB")
