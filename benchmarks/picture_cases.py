"""Attacked and harmlessly changed copies of photos, made without the training code's edits."""

import io
import textwrap
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from les_core import Attack, load_classifier
from les_core.attacks.cache import AttackCache
from les_core.classifiers.classifier import Classifier
from les_core.data.decode import fit, from_pixels
from les_core.data.everyday import EverydayChange
from tests.support import workspace

PROSE = " ".join((Path(__file__).parents[1] / "LICENSE").read_text().split())


def attacked(photos, model, name, eps, size=None):
    model = load_classifier(model)
    if size:
        model = Classifier(model.name, model.network, model.classes, size)
    images = np.stack([fit(photo, model.size).pixels for photo in photos])
    attack = Attack.of(name, eps=eps)
    results = AttackCache(workspace().cache)(attack, model, images, model.predict(images), 1)
    return [from_pixels(pixels) for pixels in results]


def through(image, kind, **options):
    image.save(buffer := io.BytesIO(), kind, **options)
    return Image.open(buffer).convert("RGB")


def pasted(patches, photos):
    random, results = np.random.default_rng(0), []
    for patch, photo in zip(patches, [*photos[1:], photos[0]], strict=True):
        results.append(photo.resize((640, 640)))
        results[-1].paste(patch, tuple(random.integers(640 - 224, size=2).tolist()))
    return results


def attack_cases(photos):
    """All through MobileNetV2s, which the detector never met."""
    pgd8 = attacked(photos, "mobilenetv2", "pgd", 8)
    return {
        "PGD2": attacked(photos, "mobilenetv2", "pgd", 2),
        "FGSM2": attacked(photos, "mobilenetv2", "fgsm", 2),
        "PGD4": attacked(photos, "mobilenetv2", "pgd", 4),
        "grey PGD8": attacked(photos, "mobilenetv2", "grey-pgd", 8),
        "PGD8, saved as JPEG 85": [through(image, "JPEG", quality=85) for image in pgd8],
        "PGD8, enlarged 1.5 times": [image.resize((336, 336)) for image in pgd8],
        "PGD8, pasted into 640 pixels": pasted(pgd8, photos),
        "PGD4 at 96 pixels": attacked(photos, "mobilenetv2", "pgd", 4, 96),
        "PGD4 at 64 pixels": attacked(photos, "tiny-imagenet-mobilenet", "pgd", 4),
        "PGD8 at 32 pixels": attacked(photos, "cifar10-mobilenet", "pgd", 8),
        "PGD8, saved as JPEG 60": [through(image, "JPEG", quality=60) for image in pgd8],
        "PGD8, reduced to half": [image.resize((112, 112)) for image in pgd8],
    }


def grainy(photo, number):
    noise = np.random.default_rng(number).normal(0, 3 + number % 8, (photo.height, photo.width, 1))
    return Image.fromarray((np.asarray(photo) + noise).round().clip(0, 255).astype(np.uint8))


def page(photo, number):
    size = 10 + number % 12
    sheet = photo.resize((480, 360)) if number % 3 == 0 else Image.new("RGB", (480, 360), "white")
    lines = textwrap.fill(3 * PROSE[7 * number :], 1000 // size)
    ink = ("yellow", "black", "navy")[number % 3]
    ImageDraw.Draw(sheet).text((6, 4), lines, ink, ImageFont.load_default(size))
    return sheet


def harmless_cases(photos):
    edits = {
        "dithered GIF, own palette": lambda p, _: through(p.quantize(palette=p.quantize()), "GIF"),
        "dithered GIF, web palette": lambda p, _: through(p.convert("P"), "GIF"),
        "film grain, σ 3 to 10": grainy,
        "text": page,
        "32-pixel thumbnails": lambda p, _: from_pixels(fit(p, 32).pixels),
        "resized without antialiasing": lambda p, _: p.resize(
            (p.width * 3 // 5, p.height * 3 // 5), Image.Resampling.NEAREST
        ),
        "sharpened": lambda p, _: p.filter(ImageFilter.UnsharpMask()),
        "saved as JPEG 85": lambda p, _: through(p, "JPEG", quality=85),
        "white colour noise, σ 2": lambda p, n: from_pixels(
            EverydayChange(name="noise", amount=2)(fit(p, 224).pixels[None], n)[0]
        ),
    }
    return {
        title: [edit(photo, number) for number, photo in enumerate(photos)]
        for title, edit in edits.items()
    }
