"""Runs invalcore-bench, judges its results and presents them."""


class ReportError(Exception):
    """A fault that the user can put right, described in full."""
