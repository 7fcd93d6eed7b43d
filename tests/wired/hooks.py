"""Leaves out one hook at a time, and requires its site's test to notice."""

import contextlib
import re
import shutil
import unittest
from unittest import mock

from vendoring import marks
from vendoring.site import all_sites
from wired import WiredTest


def each_test(suite):
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from each_test(test)
        else:
            yield test


@contextlib.contextmanager
def left_out(path, pattern, after):
    text = path.read_text()
    lines = text.splitlines(keepends=True)
    hooks = [number for number, line in enumerate(lines)
             if marks.ADDED.search(line) and re.search(pattern, line)
             and after in lines[number - 1]]
    if not hooks:
        raise LookupError(f"no line of ours in {path} matches {pattern}")
    lines[hooks[0]] = "(void) 0;\n"
    try:
        path.write_text("".join(lines))
        yield
    finally:
        path.write_text(text)


def complaints(test, **attributes):
    """What went wrong in a fresh run of the test, an exception for each."""
    result = unittest.TestResult()
    with mock.patch.multiple(WiredTest, **attributes):
        unittest.TestSuite([type(test)(test._testMethodName)]).run(result)
    return [re.search(r"(?ms)^(?!Traceback)\S.*", trace)[0].strip()
            for _, trace in result.errors + result.failures]


def verdict(test, mended, bindir, try_panic):
    """Whether the test noticed as it should, and what it said."""
    said = complaints(test, bindir=bindir, mode="verify")
    logged = f'wired.Missed: LOG:  invalcore: site "{test.site}"'
    noticed = bool(said) and (
        not mended or all(each.startswith(logged) for each in said))
    if noticed and mended and try_panic:
        said = complaints(test, bindir=bindir, mode="on", panics=True)
        noticed = any("Missed: PANIC" in each for each in said)
    return noticed, "; ".join(each.splitlines()[0] for each in said)


def check(build, suite, wired_sites):
    """Yield a name and whether it passed, for each hook of each site."""
    step = build.workspace.step("Leaving out hooks", "hooks")
    broken = build.bindir("broken")
    shutil.rmtree(broken.parent, ignore_errors=True)
    shutil.copytree(WiredTest.bindir.parent, broken.parent, symlinks=True)
    tests = list(each_test(suite))
    for site in wired_sites:
        methods = [(test, getattr(test, test._testMethodName))
                   for test in tests if test.site == site]
        marked = [(test, *method.hook) for test, method in methods
                  if hasattr(method, "hook")]
        if not marked:
            yield f"{site} has a test that needs a hook", False
        for test, file, pattern, after, mended in marked:
            [path] = build.tree.glob(f"src/backend/**/{file}")
            with left_out(path, pattern, after):
                build.make(step, "-C", "src/backend", "postgres")
            shutil.copy(build.tree / "src/backend/postgres", broken)
            noticed, said = verdict(test, mended, broken,
                                    try_panic=all_sites()[site].required)
            yield f"{site} without {pattern}: {said or 'unnoticed'}", noticed
