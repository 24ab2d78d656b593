"""Asks before typed data is deleted."""

import sys

import click


def confirm_deletion(question: str) -> bool:
    """Return whether the user agrees. Without a terminal nobody is asked, and the answer is no."""
    return sys.stdin.isatty() and click.confirm(question, default=False)
