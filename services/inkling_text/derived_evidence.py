"""The threshold of `meaning` for a model other than the default, derived from that model and the library.

Few pairs of an arbitrary word and a picture match, whatever the library holds. So the median and the spread of such
pairs' cosines describe a mismatch, and a match is an outlier from them.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from inkling_runtime.modes import Evidence, Fit, Parts
from inkling_runtime.modes.encoded import EMBEDDING
from inkling_runtime.modes.shard import View
from inkling_text import rivals
from inkling_vision import virtual
from inkling_vision.encoder import Encoder

WORD_COUNT = 48
SAMPLE_SIZE = 256
THRESHOLD_DEVIATIONS, SCALE_DEVIATIONS = 3.0, 0.35
"""In standard deviations of a mismatch's cosine."""
MAD_TO_DEVIATION = 1.4826
"""The ratio of the standard deviation to the median absolute deviation, for a normal distribution."""


def derive_evidence(view: View) -> Evidence | None:
    """Return the evidence for the view's model, or None while no picture has an embedding."""
    fitted = view.fit(Fit("word-mismatch", 1, EMBEDDING, partial(_fit_mismatch, view.get_encoder()), SAMPLE_SIZE))
    if not fitted:
        return None
    median, deviation = fitted.parts["cosine"].tolist()
    return Evidence(threshold=median + THRESHOLD_DEVIATIONS * deviation, scale=SCALE_DEVIATIONS * deviation)


def _fit_mismatch(encoder: Encoder, sample: Sequence[Parts]) -> Parts:
    words = rivals.vocabulary().words
    embeddings = np.stack([encoder.text(word) for word in words[:: len(words) // WORD_COUNT][:WORD_COUNT]])
    cosines = np.stack([virtual.decoded(parts) for parts in sample]) @ embeddings.T
    median = np.median(cosines)
    deviation = max(MAD_TO_DEVIATION * np.median(np.abs(cosines - median)), 1e-6)
    return {"cosine": np.array([median, deviation], np.float32)}
