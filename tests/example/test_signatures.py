import numpy as np
import pytest
from PIL import Image
from scipy import ndimage, stats
from skimage.feature import graycomatrix, graycoprops

from inkling_example import activity, fourier, haralick, histogram, luv, orientation
from inkling_example.mode import MODE
from inkling_example.signature import closeness
from inkling_runtime.modes import blocks
from inkling_runtime.packing import pack, unpack
from tests.example.scenes import likenesses, photo, stripes, working_copy

RANDOM = np.random.default_rng(0)
NOISE = RANDOM.integers(0, 256, (128, 128, 3), np.uint8)
OWN = [descriptor for descriptor in MODE.extracts if not descriptor.needs_encoder]


@pytest.mark.parametrize("descriptor", OWN, ids=lambda each: each.name)
def test_any_picture_gives_finite_parts_of_one_shape(descriptor):
    sizes = [(1, 1), (1, 1024), (1024, 1), (2, 3), (48, 48)]
    pictures = [RANDOM.integers(0, top, (*size, 3), np.uint8) for size in sizes for top in (1, 256)]
    stored = [descriptor.extract(working_copy(each)) for each in pictures]
    block = blocks.stacked(stored, descriptor.listed)
    if descriptor.listed:
        block = blocks.indexed(descriptor, stored)
    assert all(np.isfinite(part).all() and len(part) == len(pictures) for part in block.values())


def test_closeness_is_the_city_block_distance():
    codes = RANDOM.integers(0, 256, (5, 801), np.uint8)
    found = closeness(codes[0], blocks.stacked([{"codes": each} for each in codes])["codes"])
    assert found == pytest.approx(-np.abs(codes.astype(int) - codes[0]).sum(axis=1) / 255)


@pytest.mark.parametrize("weighting", activity.MEASURES)
def test_a_weight_is_nothing_in_a_flat_area_and_high_at_an_isolated_colour(weighting):
    pixels = np.full((9, 9, 3), (30, 90, 200), np.uint8)
    pixels[4, 4] = 250, 220, 0
    weights = activity.MEASURES[weighting](activity.Neighbourhoods(pixels))
    assert weights[:2] == pytest.approx(0, abs=1e-4)
    assert 0.15 < weights[4, 4] == weights.max() < 1


def test_entropy_is_that_of_the_nine_neighbours():
    picture = activity.Neighbourhoods(NOISE[:8, :8] // 128 * 255)
    expected = ndimage.generic_filter(
        picture.colours.astype(float),
        lambda nine: stats.entropy(np.unique(nine, return_counts=True)[1], base=9),
        size=3,
        mode="nearest",
    )
    assert activity.entropy(picture) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("weighting", activity.MEASURES)
def test_the_histogram_tells_a_busy_picture_from_a_calm_one_of_the_same_colours(weighting):
    def mixed(seed, cell):
        chosen = np.random.default_rng(seed).permutation((64 // cell) ** 2).reshape(64 // cell, -1) % 2
        return np.uint8([(200, 30, 30), (240, 230, 60)])[chosen.repeat(cell, 0).repeat(cell, 1)]

    comparison = histogram.compare(histogram.Options(weighting=weighting))
    busy, calm, blue = likenesses(comparison, mixed(0, 1), mixed(1, 1), mixed(1, 32), mixed(1, 32)[..., ::-1].copy())
    assert busy > calm + 1 > blue + 1


def test_the_histogram_ignores_where_things_are():
    cat = photo("chelsea", 256)
    assert likenesses(histogram.compare(histogram.Options()), cat, cat.rotate(180))[0] > -0.05


def test_luv_minds_places_only_by_tile():
    flag = Image.new("RGB", (72, 72), "navy")
    flag.paste("gold", (0, 0, 72, 36))
    stored = [
        luv.SAMPLES.extract(working_copy(each))
        for each in (flag, flag.rotate(180), Image.new("RGB", (72, 72), "green"))
    ]
    colours, block = unpack(pack(luv.learn(stored)))["colours"], blocks.indexed(luv.SAMPLES, stored)
    whole = luv.histograms(colours, block)
    assert closeness(whole[0], whole) == pytest.approx([0, 0, -1 - 2**0.5], abs=0.01)
    assert luv.tile_likeness(colours, block["samples"][0], block) == pytest.approx([0, -2, -2], abs=1e-4)


def test_luv_spends_its_colours_on_those_of_the_collection():
    def colours_for_green(*pictures):
        palette = luv.learn([luv.SAMPLES.extract(working_copy(each)) for each in pictures])["colours"]
        return len(set(palette[luv.sampled(working_copy(green))])), len(set(palette))

    green = NOISE // np.uint8([4, 1, 4])
    (few, total), (many, _) = colours_for_green(NOISE), colours_for_green(green)
    assert (total, many > 2 * few) == (128, True)


def test_haralick_agrees_with_scikit_image_and_with_the_definitions():
    grey = np.asarray(photo("chelsea").convert("L").resize((128, 128)))
    joint = haralick.cooccurrences(grey)[6]
    theirs = graycomatrix(grey[32:64, 64:96] // 16, [1], np.arange(4) * np.pi / 4, 16, symmetric=True, normed=True)
    assert joint == pytest.approx(np.moveaxis(theirs[:, :, 0], 2, 0))
    found = dict(zip(haralick.RANGES, haralick.features(joint).T, strict=True))
    same = {"angular second moment": "ASM", "inverse difference moment": "homogeneity"}
    for name in (*same, "contrast", "correlation", "variance"):
        assert found[name] == pytest.approx(graycoprops(theirs, same.get(name, name))[0])

    levels = np.flatnonzero(joint[0].sum(axis=0))
    p = joint[0][np.ix_(levels, levels)]
    margin = p.sum(axis=0)
    sums = np.bincount(np.add.outer(levels, levels).ravel(), p.ravel())
    differences = np.bincount(np.abs(np.subtract.outer(levels, levels)).ravel(), p.ravel())
    hxy, hxy1 = stats.entropy(p.ravel()), -(p * np.log(np.outer(margin, margin))).sum()
    expected = {
        "sum average": stats.rv_discrete(values=(range(len(sums)), sums)).mean(),
        "sum variance": stats.rv_discrete(values=(range(len(sums)), sums)).var(),
        "sum entropy": stats.entropy(sums, base=2),
        "entropy": hxy / np.log(2),
        "difference variance": stats.rv_discrete(values=(range(len(differences)), differences)).var(),
        "difference entropy": stats.entropy(differences, base=2),
        "first measure of correlation": (hxy - hxy1) / stats.entropy(margin),
        "second measure of correlation": np.sqrt(1 - np.exp(-2 * (hxy1 - hxy))),
        "maximal correlation": np.sqrt(np.sort(np.linalg.eigvals(p / margin[:, None] @ (p / margin).T).real)[-2]),
    }
    assert {name: found[name][0] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("method", [haralick, fourier, orientation], ids=lambda each: each.__name__)
def test_texture_minds_direction_and_not_colour(method):
    others = stripes(8, 0, ("navy", "yellow")), stripes(8, 90), stripes(8, 45)
    recoloured, *turned = likenesses(method.COMPARISON, stripes(8), *others)
    assert recoloured > max(turned)


def test_fourier_puts_stripes_in_their_ring_and_sector():
    codes = fourier.COMPARISON.descriptor.extract(working_copy(stripes(128 / 20, 45)))["codes"]
    assert divmod(codes.argmax(), fourier.SECTORS) == (np.digitize(20, fourier.RINGS) - 1, 2)


def test_orientation_puts_edges_in_their_direction():
    codes = orientation.COMPARISON.descriptor.extract(working_copy(stripes(16, 45)))["codes"]
    assert codes[: orientation.DIRECTIONS].argmax() == orientation.DIRECTIONS // 4
