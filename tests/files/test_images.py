import io
import math
import struct
import zlib

import pytest
from meshagent.api.messaging import BinaryContent
from PIL import Image, ImageFile
from PIL.JpegImagePlugin import JpegImageFile

from samples import file, flag, png, saved, speckle
from support import send


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags


def with_header(data, width, height):
    """A PNG that claims another size, with a right checksum."""
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


@pytest.mark.parametrize("format", ["PNG", "JPEG", "WEBP"])
@pytest.mark.parametrize("label", ["image/gif", "text/plain", "", None])
def test_a_valid_image_goes_out_byte_for_byte_whatever_its_label(format, label):
    data = saved(flag(), format, exif=exif(1))
    sent = send(file(data, "a.pdf", label))
    assert sent.images == [(Image.MIME[format], data)]
    assert sent.text == ""


def test_a_phones_mpo_is_a_jpeg():
    data = saved(flag(), "MPO", save_all=True, append_images=[flag()])
    assert send(BinaryContent(data=data)).images == [("image/jpeg", data)]


@pytest.mark.parametrize(
    "format", ["BMP", "GIF", "TIFF", "PPM", "TGA", "PCX", "QOI", "JPEG2000", "AVIF", "SGI", "DDS"]
)
def test_other_formats_are_converted(format):
    sent = send(file(saved(flag(), format), "a", "image/x-tga" if format == "TGA" else ""))
    pixels = sent.picture.convert("RGB")
    assert pixels.size == (64, 32)
    assert f"converted from {format}" in sent.text
    assert pixels.getpixel((60, 28)) == pytest.approx((0, 128, 0), abs=6)


@pytest.mark.parametrize(
    ("mode", "value", "format"),
    [
        ("I;16", 32896, "TIFF"),
        ("I;16B", 32896, "TIFF"),
        ("I;16", 32896, "PPM"),
        ("I", 32896, "TIFF"),
        ("F", 0.5, "TIFF"),
        ("CMYK", (0, 0, 0, 127), "TIFF"),
        ("LAB", (137, 128, 128), "TIFF"),
    ],
)
def test_mid_grey_stays_mid_grey(mode, value, format):
    sent = send(file(saved(Image.new(mode, (9, 9), value), format)))
    assert sent.picture.convert("L").getpixel((4, 4)) == pytest.approx(128, abs=2)


@pytest.mark.parametrize("format", ["TIFF", "GIF", "PNG", "WEBP"])
def test_transparency_survives_conversion_and_scaling(format):
    picture = Image.new("RGBA", (128, 128))
    picture.paste("red", (0, 0, 64, 128))
    result = send(file(saved(picture, format)), max_image_patches=4).picture
    assert (result.getpixel((5, 5))[3], result.getpixel((60, 5))[3]) == (255, 0)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize("patches", [2500, 8])
def test_a_rotated_photo_is_set_upright(format, patches):
    data = saved(flag((256, 128)), format, exif=exif(6))
    picture = send(file(data), max_image_patches=patches).picture
    assert picture.size == ((128, 256) if patches > 8 else (64, 128))
    assert picture.getpixel((picture.width - 9, 9))[0] > 200 > picture.getpixel((9, 9))[0]
    assert 0x0112 not in picture.getexif()


@pytest.mark.parametrize("size", [(4000, 3000), (3841, 2161), (90_000, 20), (20, 90_000)])
def test_large_images_are_scaled_to_just_under_the_limit(size):
    sent = send(file(saved(Image.new("L", size))))
    width, height = sent.picture.size
    assert 2400 <= math.ceil(width / 32) * math.ceil(height / 32) <= 2500
    assert sent.text == f"a.bin: scaled from {size[0]}x{size[1]} to {width}x{height}."


@pytest.mark.parametrize("size", [(1080, 2400), (2560, 1440), (3840, 2160)])
def test_a_screenshot_keeps_its_pixels_unless_the_host_has_set_a_limit(size):
    data = saved(Image.new("L", size))
    assert send(file(data)).images == [("image/png", data)]
    assert send(file(data), max_image_patches=2500).picture.width < size[0]


def test_the_pages_of_a_scan_are_scaled_though_they_are_no_larger_than_a_screen():
    page = Image.new("1", (1654, 2339))
    sent = send(file(saved(page, "TIFF", save_all=True, append_images=[page])))
    assert Image.open(io.BytesIO(sent.images[0][1])).width < page.width


@pytest.mark.filterwarnings("error::PIL.Image.DecompressionBombWarning")
def test_a_108_megapixel_photo():
    assert "12000x9000" in send(file(saved(Image.new("L", (12_000, 9000)), "JPEG"))).text


def test_an_image_over_the_apis_size_is_scaled():
    data = saved(speckle(2400), compress_level=0)
    assert "scaled from 2400x2400" in send(file(data), max_image_patches=10**6).text


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP"])
def test_an_animation_gives_its_first_frame(format):
    red, blue = (Image.new("RGB", (9, 9), colour) for colour in ("red", "blue"))
    sent = send(file(saved(red, format, save_all=True, append_images=[blue])))
    assert sent.picture.convert("RGB").getpixel((4, 4))[0] > 240
    assert "first frame" in sent.text


@pytest.mark.parametrize("format", ["PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF"])
@pytest.mark.parametrize("keep", [24, 700])
def test_a_cut_off_image_is_a_note(format, keep):
    data = saved(speckle(), format)[:keep]
    assert send(file(data, "a")).output == "a was not sent: the image is damaged or cut off."


def test_a_small_png_with_right_checksums_is_still_decoded():
    assert "damaged" in send(file(with_header(png(), 99, 99))).output


def test_too_many_pixels_are_refused_from_the_header():
    output = send(file(with_header(png(), 50_000, 50_000))).output
    assert "50000x50000" in output
    assert "120 megapixels" in output


def test_formats_that_are_text_stay_text():
    for text in ("<svg><text>Hi</text></svg>", "%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n"):
        assert send(file(text.encode(), "a", "image/svg+xml")).output == text


def test_heic_without_a_plugin():
    output = send(file(b"\0\0\0\x18ftypheic" + bytes(99), "a")).output
    assert output == "a was not in a supported format: image/heic is not supported"


def test_a_server_without_images():
    output = send(file(png(), "a.png"), supports_images=False).output
    assert output == "a.png was not sent: it is an image (48x48), and this model takes no images."


@pytest.mark.parametrize("format", ["PNG", "JPEG"])
@pytest.mark.parametrize("size", [(320, 3000), (3000, 320)])
def test_a_long_screenshot_is_cut_into_tiles_in_order(size, format):
    picture = Image.new("L", size, 255)
    picture.paste(0, (0, 0, 320, 320))
    sent = send(file(saved(picture, format)), max_image_patches=400)
    tiles = [Image.open(io.BytesIO(data)) for _, data in sent.images]
    assert [sorted(tile.size) for tile in tiles] == [[320, 1000]] * 3
    assert [tile.getpixel((9, 9)) > 128 for tile in tiles] == [False, True, True]
    assert "cut into 3 tiles" in sent.text


@pytest.mark.parametrize("most", [1, 2, 4])
def test_tiles_are_scaled_if_there_may_be_no_more(most):
    data = saved(Image.new("L", (320, 9000)))
    sizes = [
        Image.open(io.BytesIO(tile)).size
        for _, tile in send(file(data), max_image_patches=100, max_image_tiles=most).images
    ]
    assert len(sizes) == most
    assert max(math.ceil(width / 32) * math.ceil(height / 32) for width, height in sizes) <= 100


def test_a_panorama_stays_whole():
    data = saved(speckle(60).resize((3000, 320)), "JPEG")
    assert len(send(file(data), max_image_patches=100).images) == 1


@pytest.mark.parametrize(
    ("mode", "dark", "light", "format"),
    [
        ("I;16", 100, 4000, "TIFF"),
        ("I;16", 100, 4000, "PNG"),
        ("I", -1000, 3000, "TIFF"),
        ("F", 270.0, 290.5, "TIFF"),
        ("F", 0.001, 0.002, "TIFF"),
    ],
)
def test_deep_grey_is_stretched_with_a_note(mode, dark, light, format):
    picture = Image.new(mode, (64, 64), dark)
    picture.paste(Image.new(mode, (32, 32), light))
    picture.putpixel((0, 0), math.nan if mode == "F" else 65535)
    sent = send(file(saved(picture, format)))
    assert (sent.picture.getpixel((9, 9)), sent.picture.getpixel((50, 50))) == (255, 0)
    assert f"greys from {dark:g} to {light:g} were stretched" in sent.text


@pytest.mark.parametrize("place", [33, -12])
def test_a_png_with_a_bad_checksum_in_an_optional_chunk_is_repaired(place):
    sent = send(file(png()[:place] + b"\0\0\0\3tEXta\0b\0\0\0\0" + png()[place:]))
    assert sent.images == [("image/png", png())]
    assert sent.text == ""


@pytest.mark.parametrize("format", ["JPEG", "GIF", "BMP"])
def test_a_cut_off_image_is_refused_whatever_the_host_has_told_pillow(format, monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    assert "cut off" in send(file(saved(speckle(200), format)[:-2000])).output


def test_a_long_jpeg_is_not_decoded_at_full_size(monkeypatch):
    data, decoded = saved(Image.new("RGB", (1000, 12_000)), "JPEG"), []
    monkeypatch.setattr(JpegImageFile, "load_end", lambda picture: decoded.append(picture.width))
    send(file(data), max_image_patches=500)
    assert decoded[0] <= 500


def tiff_of(count):
    first, *others = (Image.new("L", (9, 9), shade) for shade in range(count))
    return file(saved(first, "TIFF", save_all=True, append_images=others), "fax.tif")


def test_each_page_of_a_tiff_is_sent_in_order():
    pages = [Image.open(io.BytesIO(data)) for _, data in send(tiff_of(3)).images]
    assert [page.convert("L").getpixel((4, 4)) for page in pages] == [0, 1, 2]


def test_a_long_tiff_says_how_many_pages_are_missing():
    sent = send(tiff_of(40))
    assert 1 < len(sent.images) < 40
    assert "40" in sent.text
