"""From two pictures to whether one is a copy of the other, through the fingerprint and the look-up."""

import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

from inkling_example.duplicates import fingerprint
from inkling_example.duplicates.lookup import NEAR, Candidate, Lookup
from inkling_example.duplicates.verdict import Match, judge
from inkling_runtime.modes import blocks
from tests.example.scenes import page, photo, working_copy

CAT = photo("chelsea")


def indexed(anchors):
    return blocks.indexed(fingerprint.FINGERPRINT, [{"anchors": each} for each in anchors])


def verdict(first, second):
    probes = fingerprint.probes(np.asarray(first))
    found = Lookup(probes.codes).near(indexed(fingerprint.FINGERPRINT.extract(working_copy(second))["anchors"][None]))
    return judge(np.asarray(first), probes, found[0], np.asarray(second)) if found else None


def saved(image, quality=25):
    image.save(file := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(file).convert("RGB")


def drawn(image, shape, *arguments, **options):
    getattr(ImageDraw.Draw(image := image.copy()), shape)(*arguments, **options)
    return image


def with_coin(place):
    (image := CAT.copy()).paste(photo("coins").crop((28, 26, 68, 66)), place)
    return image


def figure(shape, box, fill):
    return drawn(Image.new("RGB", (256, 256), "#ddd"), shape, box, fill=fill)


EDITS = {
    "smaller": CAT.resize((120, 80)),
    "stretched": CAT.resize((200, 200)),
    "compressed": saved(CAT),
    "darker": ImageEnhance.Brightness(CAT).enhance(0.6),
    "grey": CAT.convert("L").convert("RGB"),
    "cropped": CAT.crop((25, 5, 290, 180)),
    "square": ImageOps.fit(CAT, (200, 200)),
    "straightened": ImageOps.crop(CAT.rotate(2, Image.Resampling.BICUBIC), 10),
    "framed": ImageOps.expand(CAT, 15, "white"),
} | {way.name: CAT.crop((20, 0, 300, 190)).transpose(way) for way in Image.Transpose}

STRANGERS = {
    "a camera that moved": (CAT.crop((0, 0, 280, 190)), CAT.crop((6, 0, 286, 190))),
    "a subject that moved": (with_coin((100, 80)), with_coin((160, 80))),
    "a subject that turned": (
        CAT,
        CAT.transform(CAT.size, Image.Transform.AFFINE, (1, 0.03, -3, 0, 1, 0), Image.Resampling.BICUBIC),
    ),
    "blank pages": (Image.new("RGB", (200, 300), "white"), Image.new("RGB", (200, 300), "#fdfdfd")),
    "pages of one book": (page(1), page(2)),
    "a form, filled in": (page(1), drawn(page(1), "text", (200, 450), "PAID", "black", font_size=16)),
    "discs of two colours": (
        figure("ellipse", (48, 48, 208, 208), "red"),
        figure("ellipse", (48, 48, 208, 208), "blue"),
    ),
    "discs of two sizes": (figure("ellipse", (48, 48, 208, 208), "red"), figure("ellipse", (58, 58, 198, 198), "red")),
    "arrows": (arrow := figure("polygon", (40, 40, 220, 128, 40, 216, 90, 128), "red"), ImageOps.mirror(arrow)),
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_light_edit_is_a_copy_from_either_side(edit):
    assert verdict(CAT, EDITS[edit]) == verdict(EDITS[edit], CAT) == Match()


@pytest.mark.parametrize("case", STRANGERS)
def test_near_shots_pages_and_plain_figures_are_not_copies(case):
    first, second = STRANGERS[case]
    assert verdict(first, second) is verdict(second, first) is None


def test_a_watermark_is_laid_to_the_picture_that_has_it():
    marked = drawn(CAT, "text", (180, 170), "(c) Inkling", "white", font_size=18)
    assert (verdict(marked, CAT), verdict(CAT, marked)) == (Match(picture_marked=True), Match(other_marked=True))


def test_a_night_with_too_few_corners_to_follow_is_a_copy_of_its_resize():
    night = Image.linear_gradient("L").resize((300, 200)).point(lambda level: level // 4).convert("RGB")
    night = drawn(drawn(night, "rectangle", (200, 40, 208, 50), "yellow"), "rectangle", (20, 150, 26, 158), "white")
    assert verdict(night, saved(night.resize((240, 160)), 80))


def test_a_page_that_was_saved_again_or_turned_is_a_copy():
    assert verdict(page(1), saved(page(1), 50))
    assert verdict(page(1), page(1).rotate(90, expand=True))


@settings(max_examples=20)
@given(st.tuples(*[st.integers(0, 20)] * 4))
def test_any_crop_of_up_to_a_tenth_a_side_is_a_copy(rims):
    cropped = ImageOps.crop(CAT, rims)
    assert verdict(CAT, cropped) or verdict(cropped, CAT)


@given(st.sampled_from([1, 2, 16, 40, 300]), st.sampled_from([1, 3, 20, 200]), st.integers(0, 400), st.integers(0, 1))
def test_a_false_candidate_of_any_shape_is_refused(width, height, probe, anchor):
    noise = np.random.default_rng(probe).integers(0, 256, (height, width, 3), np.uint8)
    for first, second in ((noise, np.asarray(CAT)), (np.asarray(CAT), noise)):
        assert judge(first, fingerprint.probes(first), Candidate(0, anchor, probe, 1.0), second) is None


def test_a_probe_is_the_fingerprint_of_the_picture_so_turned():
    probes = fingerprint.probes(np.asarray(CAT))
    for number, turn in enumerate(fingerprint.TURNS):
        whole = fingerprint.FINGERPRINT.extract(working_copy(turn.of(np.asarray(CAT))))["anchors"][0]
        assert probes.codes[number].astype(int) @ whole > 0.98 * fingerprint.UNIT**2


def test_the_look_up_finds_what_comparing_everything_would():
    def coded(vectors):
        return np.rint(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True) * fingerprint.UNIT).astype(np.int8)

    random = np.random.default_rng(0)
    anchors = random.normal(size=(5_000, 2, fingerprint.LENGTH))
    probes = coded(anchors[:200, 1] + random.normal(0, 0.15, (200, fingerprint.LENGTH)))
    cosines = coded(anchors).astype(np.float32) @ probes.T / fingerprint.UNIT**2
    found = Lookup(probes).near(indexed(coded(anchors)))
    assert len(found) >= 0.97 * (cosines.max(axis=(1, 2)) >= NEAR).sum()
    assert [each.cosine for each in found] == pytest.approx(sorted((cosines[each[:3]] for each in found), reverse=True))


def test_of_a_crowd_with_one_key_only_the_last_are_looked_at():
    anchors = fingerprint.FINGERPRINT.extract(working_copy(CAT))["anchors"]
    block, lookup = indexed([anchors] * 9), Lookup(anchors[:1])
    assert [each.picture for each in lookup.near(block)] == list(range(9))
    assert [each.picture for each in lookup.near(block, crowd=2)] == [7, 8]


@pytest.mark.parametrize("count", [1, 3, 40, 3_000])
def test_the_tables_miss_no_anchor_whose_signs_are_a_probes_own(count):
    signs = np.random.default_rng(count).choice(np.int8([-16, 16]), (count, 2, fingerprint.LENGTH))
    signs[:, :, 10:23] = 16  # crowds the buckets
    found = Lookup(signs[:200, 1]).near(indexed(signs))
    assert [each.picture for each in found if each.cosine > 1] == list(range(min(count, 200)))
    assert Lookup(signs[:, 1]).near(indexed(0 * signs[:1])) == []
