import numpy as np
import pytest
from scipy.stats import norm

from benchmarks.plain import shape as plain
from inkling_runtime.modes import WorkingCopy, blocks
from inkling_shape import contour, diffusion, figure, hmm, sectors
from tests.shape.figures import SHAPES, picture, query_of

NAMES = list(SHAPES)


def block_of(method, pictures):
    return blocks.stacked([method.descriptor.extract(WorkingCopy(each, None)) for each in pictures])


def scores(method, pixels, block, **options):
    return (method.scan or method.refine)(method.prepare(query_of(pixels), method.options(**options)), block)


@pytest.fixture(scope="module", params=[hmm.HMM, contour.CONTOUR], ids=lambda method: method.name)
def library(request):
    return request.param, block_of(request.param, [picture(name) for name in NAMES])


@pytest.mark.parametrize("seed", range(len(NAMES)))
def test_place_size_and_angle_do_not_matter(library, seed):
    method, block = library
    rng = np.random.default_rng(seed)
    pose = {"size": rng.uniform(0.25, 0.6), "degrees": rng.uniform(0, 360), "at": rng.uniform(0.4, 0.6, 2)}
    found = scores(method, picture(NAMES[seed], side=300, **pose), block)
    assert found.values.argmax() == seed
    assert found.evidence[seed] > 1


def test_a_mirror_image_matches_unless_that_is_turned_off(library):
    method, block = library
    flag, image = NAMES.index("flag"), picture("flag", mirrored=True)
    assert scores(method, image, block).evidence[flag] > 2
    assert scores(method, image, block, mirrored=False).evidence[flag] < 0


def test_a_blank_picture_comes_last_and_never_matches(library):
    method, _ = library
    found = scores(method, picture("disc"), block_of(method, [picture("cross"), np.zeros((9, 9, 3), np.uint8)]))
    assert found.values[1] < found.values[0]
    assert found.evidence[1] < -10


def test_a_model_is_the_one_that_hmmlearn_fits():
    sequences = sectors.sequences(figure.separate(picture("flag", (200, 30, 50), degrees=20)), hmm.SLIPS)
    model = plain.ring(sequences[0], np.full(sequences[0].shape, hmm.DEVIATION**2))
    model.startprob_ = np.eye(hmm.STATES)[0]  # or a symmetric object's sides would be merged
    model.fit(np.vstack(sequences), [sectors.SECTORS] * len(sequences))
    means, variances = plain.gaussians(hmm.fitted(sequences))
    assert means == pytest.approx(model.means_, abs=0.51 / hmm.LEVELS)
    fitted = np.diagonal(model.covars_, axis1=1, axis2=2)
    assert variances @ sectors.STREAMS.T == pytest.approx(fitted @ sectors.STREAMS.T, rel=0.01)


@pytest.mark.parametrize("mirrored", [False, True])
def test_the_kernel_scores_as_hmmlearn_does(mirrored):
    block = block_of(hmm.HMM, [picture(name, (200, 30 * number, 50)) for number, name in enumerate(NAMES)])
    query = query_of(picture("boot", (40, 90, 200), degrees=70, mirrored=True))
    wanted = hmm.HMM.prepare(query, hmm.Options(colour=1, mirrored=mirrored))
    poses = [wanted.sequence, sectors.mirrored(wanted.sequence)][: 1 + mirrored]
    models = map(plain.ring, *plain.gaussians(block), strict=False)
    expected = [max(model.decode(sequence)[0] for sequence in poses) for model in models]
    assert hmm.log_probabilities(wanted, block) == pytest.approx(expected, rel=1e-4, abs=0.05)


def test_the_colour_stream_counts_by_its_weight():
    block = block_of(hmm.HMM, [picture("disc", (200, 30, 30))])
    wanted = hmm.HMM.prepare(query_of(picture("disc", (30, 30, 200))), hmm.Options(colour=0.3))
    (means,), (variances,) = plain.gaussians(block)
    colour = norm.logpdf(wanted.sequence[:, -3:], means[:, -3:], np.sqrt(variances[:, -3:])).sum()
    weighted, without = (hmm.log_probabilities(wanted._replace(colour=weight), block)[0] for weight in (0.3, 0))
    assert weighted - without == pytest.approx(0.3 * colour, rel=0.01)


def test_colour_decides_between_like_shapes_but_not_for_a_silhouette():
    block = block_of(hmm.HMM, [picture("boot", (30, 30, 200)), picture("boot", (200, 30, 30))])
    blue, red = scores(hmm.HMM, picture("boot", (220, 20, 20)), block).values
    assert red > blue + 1
    blue, red = scores(hmm.HMM, picture("boot"), block).values
    assert red == pytest.approx(blue, abs=0.05)


def test_the_mirrored_sequence_is_that_of_the_mirror_image():
    (sequence,), (image,) = (sectors.sequences(figure.separate(picture("flag", mirrored=each))) for each in (0, 1))
    assert np.abs(np.roll(sectors.mirrored(sequence), 1, axis=0) - image).mean() < 0.015


@pytest.mark.parametrize("levels", [(100, 140), (0, 256)])
def test_the_alignment_is_the_textbook_one(levels):
    views = np.random.default_rng(0).integers(*levels, (4, contour.VIEWS, contour.FEATURES, contour.POINTS), np.uint8)
    poses = contour.posed(views, mirror=True)
    assert contour.distances(poses, views) == pytest.approx(plain.alignment(poses, views))
    assert contour.distances(poses, views, np.array([[2], [1]])) == pytest.approx(
        plain.alignment(poses[2:], views[1:2])
    )


def test_diffusion_follows_a_chain_past_a_nearer_cluster():
    chain, cluster = np.arange(16) * 10.0, 80j + np.random.default_rng(0).normal(0, 5, (20, 2)) @ [1, 1j]
    places = np.concatenate([chain, cluster])
    kin = diffusion.kinship(np.abs(places[:, None] - places)[..., None])
    assert kin[11] > kin[15:].max()
