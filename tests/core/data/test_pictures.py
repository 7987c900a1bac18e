import io
import zipfile

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support import encoded, workspace

from les_core import LesError
from les_core.data import pictures
from les_core.data.decode import UnreadableImage
from les_core.data.pictures import as_image, pictures_in, read_pictures
from les_core.data.sources import read_split

STACK = np.random.RandomState(0).randint(0, 256, (5, 20, 24, 3), np.uint8)
GREY = STACK[0, ..., 0]
PNG = encoded(Image.fromarray(STACK[0]), "PNG")


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def npz(**arrays):
    np.savez_compressed(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def claiming(shape):
    """An array with this shape in its header, and no values to match."""
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(buffer := io.BytesIO(), header)
    return buffer.getvalue()


def pixels(content):
    return np.stack([np.asarray(picture.image) for picture in list(pictures_in(content, "a"))])


def names(content, name):
    return [picture.name for picture in pictures_in(content, name)]


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", ">f8"])
@pytest.mark.parametrize("axes", [(0, 1, 2, 3), (0, 3, 1, 2)])
@pytest.mark.parametrize("order", "CF")
def test_every_form_of_array_gives_the_same_pixels(dtype, axes, order):
    array = (STACK if dtype == "u1" else STACK / 255).transpose(axes).astype(dtype, order=order)
    assert np.array_equal(pixels(npy(array)), STACK)
    assert np.array_equal(pixels(npz(x=array, y=np.arange(5), onehot=np.eye(10))), STACK)
    assert np.array_equal(pixels(npy(array[0])), STACK[:1])
    assert ("rounded" in next(pictures_in(npy(array), "a")).note) == (dtype != "u1")


def test_every_form_of_grey_gives_the_same_pixels():
    deep = GREY.astype(np.uint16) * 257
    # Pillow writes the tag as it is told, and the samples as they are.
    white_is_zero = encoded(Image.fromarray(~deep), "TIFF", tiffinfo={262: 0})
    for content in (
        *(npy(array) for array in (GREY, GREY[None], GREY[..., None], GREY[None, None] / 255)),
        encoded(Image.fromarray(GREY), "PPM"),
        b"P5 24 20 65535\n" + deep.astype(">u2").tobytes(),
        white_is_zero,
    ):
        assert np.array_equal(pixels(content)[0], np.dstack([GREY] * 3))
    assert np.array_equal(pixels(npy(STACK[..., 0]))[..., 0], STACK[..., 0])


def test_every_page_is_read_and_an_animation_says_that_it_is_not():
    first, *others = map(Image.fromarray, STACK)
    tiff = encoded(first, "TIFF", save_all=True, append_images=others)
    assert np.array_equal(pixels(tiff), STACK)
    assert names(tiff, "a.tif")[-1] == "a.tif[4]"
    (only,) = pictures_in(encoded(first, "GIF", save_all=True, append_images=others), "a.gif")
    assert "first frame" in only.note


def test_members_are_named_and_hidden_ones_are_passed_over():
    clutter = {"__MACOSX/d/._a.png": "x", "d/.b.png": PNG, "notes.txt": "BMW", "d/": ""}
    members = {"d\\a.png": PNG, "bad.png": PNG[:99], "x.npy": npy(STACK[:2]), "plain": PNG}
    found = list(pictures_in(zipped(clutter | members), "s.zip"))
    assert [picture.name.removeprefix("s.zip/") for picture in found] == [
        *("bad.png", "d/a.png", "notes.txt", "plain", "x.npy[0]", "x.npy[1]")
    ]
    refused = [picture.name for picture in found if isinstance(picture, UnreadableImage)]
    assert refused == ["s.zip/bad.png", "s.zip/notes.txt"]
    assert names(npz(x=STACK[:1], y=[0]), "s.npz") == ["s.npz"]
    assert names(npz(x=STACK[:2]), "s.npz") == ["s.npz[0]", "s.npz[1]"]


def test_a_cmyk_profile_that_cannot_be_read_is_passed_over():
    inks = Image.fromarray(STACK[0]).convert("CMYK")
    plain, odd = encoded(inks, "JPEG"), encoded(inks, "JPEG", icc_profile=b"no profile" * 20)
    assert np.array_equal(pixels(odd), pixels(plain))


def test_what_cannot_be_read_names_the_cause(monkeypatch):
    monkeypatch.setattr(pictures, "MAX_UNPACKED_BYTES", 10**6)
    for content, cause in [
        (b"", "empty"),
        (npy(np.array([{}, {}])), "pickled"),
        (npz(x=np.array([{}, {}])), "pickled"),
        (npy(STACK.astype(float)), "to 255, not in [0, 1]"),
        (npy(np.stack([STACK[0] / 255, STACK[1] / 127.5 - 1])), "from -1"),
        (npy(STACK.astype(np.int64)), "int64"),
        (npy(np.full((9, 9), np.nan)), "NaN"),
        (npy(np.zeros((3, 32, 3))), "first or last"),
        (npy(np.zeros((4, 32, 32))), "four grey"),
        (npy(np.zeros((2, 5, 32, 32))), "no channel axis"),
        (npy(np.zeros((800, 3072), np.uint8)), "flattened"),
        (npy(np.arange(9)), "not that of images"),
        (npy(STACK[0])[:-1], "truncated"),
        (claiming((10**9, 3, 32, 32)), "over 100,000 images"),
        (claiming((3, 20_000, 20_000)), "120 megapixels"),
        (claiming((3, 10_000, 10_000)), "400 MB"),
        (zipped({"a.png": bytes(10**6 + 1)}), "unpacks to over"),
        (zipped({"a.png": PNG}, zipfile.ZIP_BZIP2), "Deflate"),
        (zipped({"a.zip": zipped({"a.png": PNG})}), "inside an archive"),
        (zipped({"a.txt": "words"}), "not an image"),
        (zipped({".hidden": "words"}), "no images"),
        (zipped({"a.png": PNG})[:-30], "truncated"),
    ]:
        (error,) = pictures_in(content, "a")
        assert error.name == "a"
        assert cause in error.cause


@given(st.integers(0, 2), st.integers(-150, 150), st.integers(0, 255))
def test_a_damaged_byte_never_raises(kind, place, value):
    content = bytearray([npy(STACK), npz(x=STACK / 255), zipped({"a.png": PNG})][kind])
    content[place] = value
    for found in pictures_in(bytes(content), "a"):
        assert isinstance(found, UnreadableImage) or found.image.mode == "RGB"


def test_an_impossible_path_is_reported(tmp_path):
    for name, cause in [("missing.png", "No such file"), ("n" * 300, "too long")]:
        (error,) = read_pictures(tmp_path / name)
        assert cause in error.cause


def test_python_callers_may_give_any_form(tmp_path):
    (path := tmp_path / "a.npy").write_bytes(npy(STACK[0]))
    image, tensor = Image.fromarray(STACK[0]), torch.tensor(STACK[0]).permute(2, 0, 1)
    unit = (tensor[None] / 255).requires_grad_()
    for form in (path, str(path), image, image.convert("RGBA"), STACK[0], tensor, unit):
        assert np.array_equal(as_image(form), STACK[0])
    for mode in ("L", "P", "1", "LA", "CMYK", "HSV", "YCbCr"):
        assert np.array_equal(as_image(image.convert(mode)), image.convert(mode).convert("RGB"))
    for form, cause in [(STACK, "5 images"), (None, "NoneType"), (tensor * 1.0, "divide by 255")]:
        with pytest.raises(LesError, match=cause):
            as_image(form)


def test_an_array_or_archive_is_a_data_set(tile_folder, tmp_path):
    files = sorted(tile_folder.iterdir())
    np.save(tmp_path / "set.npy", [np.asarray(Image.open(file)) for file in files])
    (tmp_path / "set.zip").write_bytes(zipped({file.name: file.read_bytes() for file in files}))
    expected = read_split(workspace(), str(tile_folder), "test", 32).images
    for name in ("set.npy", "set.zip"):
        assert np.array_equal(
            read_split(workspace(), str(tmp_path / name), "test", 32).images, expected
        )
