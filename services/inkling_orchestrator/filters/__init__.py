"""The `filter` stage: conditions on what the catalog knows. docs/filters.md has their grammar."""

from inkling_orchestrator.filters.stage import DESCRIPTION, Facts, Filters

__all__ = ["DESCRIPTION", "Facts", "Filters"]
