"""Compiling every kernel ahead of the first search, once for each installation. See docs/architecture.md."""
