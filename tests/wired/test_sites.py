"""Gathers the tests that each site keeps in its own folder."""

from wired import EXAMPLE


def load_tests(loader, _tests, _pattern):
    return loader.loadTestsFromNames(
        f"sites.{path.parent.name}.tests.test_server"
        for path in sorted(EXAMPLE.glob("sites/*/edits.py")))
