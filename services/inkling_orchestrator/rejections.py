"""The pictures that a chain's feedback stages have rejected."""

from collections.abc import Sequence

from inkling.search import Stage


def list_rejected_ids(stages: Sequence[Stage]) -> list[str]:
    """Return the ids of the pictures whose last mark for theme in `stages` is a rejection of the whole picture.

    A `whitelist` stage must not keep them: it discards the earlier scores, so they could rank first again.
    """
    weights: dict[str, float] = {}
    for stage in stages:
        if stage.mode == "feedback" and stage.weight > 0 and not stage.muted:
            # Within a stage, a mark for the theme overrides a plain thumb.
            for example in sorted(stage.examples, key=lambda example: example.aspect is not None):
                if example.image.id and example.weight and not example.box and example.aspect in (None, "theme"):
                    weights[example.image.id] = example.weight
    return [picture_id for picture_id, weight in weights.items() if weight < 0]
