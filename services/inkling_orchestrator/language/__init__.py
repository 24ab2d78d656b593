"""Turns what people type or say into stages, by rules and without a language model. docs/sentences.md lists them."""

from inkling_orchestrator.language.reading import Library, understand

__all__ = ["Library", "understand"]
