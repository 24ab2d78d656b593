"""SigLIP 2 on ONNX Runtime: pictures and words as vectors of one space.

`prepare` turns the published weights into a folder of graphs, once; `Encoder` runs that folder.
"""

from inkling_vision.encoder.inference import Encoder, Features
from inkling_vision.encoder.layout import DEFAULT_MODEL_ID, PATCH_LAYERS
from inkling_vision.encoder.source import DEFAULT_MODEL, find_prepared, list_prepared, prepare, prepared
from inkling_vision.models import ModelUnavailable

__all__ = [
    "DEFAULT_MODEL",
    "DEFAULT_MODEL_ID",
    "PATCH_LAYERS",
    "Encoder",
    "Features",
    "ModelUnavailable",
    "find_prepared",
    "list_prepared",
    "prepare",
    "prepared",
]
