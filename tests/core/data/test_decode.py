import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support import encoded

from les_core.data.decode import MAX_BYTES, UnreadableImage, decode, fit, read_image
from les_core.data.tiles import bundled_photos


@pytest.fixture(scope="module")
def photo():
    return read_image(bundled_photos()[2]).resize((96, 64))


def difference(first, second):
    return np.abs(np.asarray(first, float) - np.asarray(second, float)).mean()


@pytest.mark.parametrize("kind", ["PNG", "BMP", "TIFF", "WEBP"])
@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_lossless_forms_give_the_same_pixels(photo, kind, mode):
    assert (
        difference(decode(encoded(photo.convert(mode), kind, lossless=True), "a.jpg"), photo) == 0
    )


@pytest.mark.parametrize(
    ("mode", "kind"), [("P", "PNG"), ("P", "GIF"), ("L", "PNG"), ("LA", "PNG"), ("1", "BMP")]
)
def test_palette_and_grey(photo, mode, kind):
    reduced = photo.convert(mode)
    assert difference(decode(encoded(reduced, kind), "a"), reduced.convert("RGB")) == 0


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_sixteen_bit_grey_is_not_white(photo, kind):
    grey = photo.convert("L")
    deep = Image.fromarray(np.asarray(grey).astype(np.uint16) * 257)
    assert difference(decode(encoded(deep, kind), "a"), grey.convert("RGB")) == 0


def test_lossy_forms_come_close(photo, tmp_path):
    pillow_heif.from_pillow(photo).save(tmp_path / "a.HEIC", quality=95)
    for content in (
        encoded(photo, "JPEG", quality=95, progressive=True),
        encoded(photo.convert("CMYK"), "JPEG", quality=95),
        encoded(photo, "AVIF", quality=95),
        (tmp_path / "a.HEIC").read_bytes(),
    ):
        assert difference(decode(content, "a"), photo) < 4


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
def test_exif_rotations(photo, orientation, kind):
    upright = np.asarray(photo)
    turned = upright.swapaxes(0, 1)
    stored = [
        upright,
        upright[:, ::-1],
        upright[::-1, ::-1],
        upright[::-1],
        turned,
        turned[::-1],
        turned[::-1, ::-1],
        turned[:, ::-1],
    ][orientation - 1]
    exif = Image.Exif()
    exif[0x0112] = orientation
    options = {"quality": 98} if kind == "JPEG" else {}
    assert (
        difference(decode(encoded(Image.fromarray(stored), kind, exif=exif, **options), "a"), photo)
        < 4
    )


def test_transparency_lies_on_white():
    assert (
        decode(encoded(Image.new("RGBA", (4, 4), (9, 9, 9, 0)), "PNG"), "a").getpixel((0, 0))
        == (255,) * 3
    )


def test_a_gif_gives_its_first_frame():
    red, blue = (Image.new("RGB", (4, 4), colour) for colour in ("red", "blue"))
    assert (
        difference(decode(encoded(red, "GIF", save_all=True, append_images=[blue]), "a"), red) == 0
    )


def claiming(width, height):
    """A PNG with this size in its header, and no pixels to match."""
    content = encoded(Image.new("L", (1, 1)), "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + content[24:29]
    return content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]


def test_bad_files_name_themselves_and_the_cause(photo):
    for content, cause in [
        (b"", "empty"),
        (b"shopping list", "not an image"),
        (encoded(photo, "JPEG")[:1200], "truncated"),
        (encoded(photo, "PNG")[:3000], "truncated"),
        (encoded(photo, "TIFF")[:9000], "truncated"),
        (encoded(photo.convert("F"), "TIFF"), "32-bit"),
        (bytes(MAX_BYTES + 1), "50 MB"),
        (claiming(11_000, 11_000), "120 megapixels"),
        (claiming(60_000, 60_000), "120 megapixels"),
    ]:
        with pytest.raises(UnreadableImage, match=f"^été 1.png: .*{cause}"):
            decode(content, "été 1.png")


@given(
    st.sampled_from(["JPEG", "PNG", "WEBP", "GIF", "BMP"]), st.integers(0, 200), st.integers(0, 255)
)
def test_a_damaged_byte_gives_an_image_or_a_message(photo, kind, place, value):
    content = bytearray(encoded(photo, kind))
    content[place] = value
    try:
        assert decode(bytes(content), "a").mode == "RGB"
    except UnreadableImage as error:
        assert str(error).startswith("a: ")


def test_only_other_sizes_are_resampled(photo):
    square = photo.crop((0, 0, 64, 64))
    same, other = fit(square, 64), fit(photo, 64)
    assert not same.resampled
    assert difference(same.pixels.transpose(1, 2, 0), square) == 0
    assert other.note == "Resized and cropped from 96×64 to 64×64 for the classifier."
    assert difference(other.pixels.transpose(1, 2, 0), photo.crop((16, 0, 80, 64))) == 0
