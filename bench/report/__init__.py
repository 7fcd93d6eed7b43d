"""Runs invalcore-bench, and presents its results."""


class ReportError(Exception):
    """A fault that the user can put right, described in full."""
