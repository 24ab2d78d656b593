"""The models' part of `inkling status`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from inkling.library import Status
    from inkling.operations import ModelStatus, Services


def describe_models(status: Status, services: Services) -> list[str]:
    """Return the lines for each model, and for the workers' failures that those lines do not show."""
    picture_counts = {collection.name: collection.pictures for collection in status.collections}
    lines = [f"  {model.kind:<10}{_describe_model(model, picture_counts)}" for model in status.models]
    services_by_error: dict[str, list[str]] = {}
    for service in services.services:
        if service.error and all(service.error != model.error for model in status.models):
            services_by_error.setdefault(service.error, []).append(service.name)
    lines += [f"  {', '.join(names)}: {error}" for error, names in services_by_error.items()]
    return ["Models", *lines] if lines else []


def _describe_model(model: ModelStatus, picture_counts: dict[str, int]) -> str:
    from inkling.operations import SHORT_MODEL_ID_LENGTH

    name = f"{model.name} ({model.id[:SHORT_MODEL_ID_LENGTH]})" if model.id else "the configured model"
    if model.error:
        return f"{name} cannot be used: {model.error}"
    if model.state == "active":
        return f"{name} is in use"
    if model.state == "configured":
        return f"{name} is configured, and not in use; `inkling index` or `inkling serve` indexes the library with it"
    counts = (f"{name}: {count:,} of {picture_counts[name]:,}" for name, count in model.indexed.items())
    return f"{name} takes over once it has indexed the library ({', '.join(counts)})"
