"""Run once by the fork server, since loading the modes and their kernels would cost each victim seconds."""

import numpy as np

import inkling_indexer.service  # noqa: F401
from inkling_runtime import registry
from inkling_runtime.modes import WorkingCopy
from tests.support import FEW_MODES

for name in set(registry.modes()) - set(FEW_MODES):
    del registry.modes()[name]
for mode in registry.modes().values():
    for descriptor in mode.load().extracts:
        if not descriptor.needs_encoder:
            descriptor.extract(WorkingCopy(np.zeros((8, 8, 3), np.uint8), None))
