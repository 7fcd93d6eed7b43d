"""Patch a real PostgreSQL with every site, build it, and test it.

Every site must fit the tree, and undo to the byte. The server, built with
assertions, must then pass its own regression, isolation and test_decoding
suites, the sites' tests, and a short soak. With no TREE, this takes the newest
source that Debian has. A TREE is copied, and never changed.
"""

import argparse
import os
import re
import sys
import unittest
from pathlib import Path
from unittest import mock

import hooks
from building import sources
from building.build import VENDOR, configured
from building.workspace import Failure, run_command
from cluster import Cluster, server_identity
from vendoring.site import all_sites
from wired import WiredTest

HERE = Path(__file__).resolve().parent
OPTIONS = ("--enable-cassert", "CFLAGS=-Og")
SUITES = ("src/test/regress", "src/test/isolation", "contrib/test_decoding")
SOAK_SECONDS = "15"


def parse_arguments():
    parser = argparse.ArgumentParser(
        prog="tests/wired/run", description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter)
    sources.add_arguments(parser)
    parser.add_argument("--configure", action="append", default=[],
                        metavar="OPTION", help="pass this to configure too, "
                        "such as CPPFLAGS=-DEXEC_BACKEND")
    extent = parser.add_mutually_exclusive_group()
    extent.add_argument("--fit-only", action="store_true",
                        help="patch, compile what that changes, and undo")
    extent.add_argument("--hooks", action="store_true",
                        help="also leave out hooks, which tests must notice")
    return parser.parse_args()


def passes(action, *arguments, **options):
    try:
        action(*arguments, **options)
    except Failure as failure:
        print(failure, flush=True)
        return False
    return True


def check_fit(build):
    step = build.workspace.step("Fitting and undoing every site", "fit")
    build.unwire(step)
    build.make(step, "-C", "src/backend", "generated-headers")
    # Before 16, guc.c includes it.
    build.make(step, "-C", "src/backend/utils/misc", "guc-file.c")
    yield "every site fits and undoes", passes(
        step.run, sys.executable, HERE.parent / "vendor/test_real_trees.py",
        env={**os.environ, "PG_TREES": str(build.tree)})


def check_suites(build):
    identity = server_identity()
    for suite in SUITES:
        step = build.workspace.step(f"Running {suite}", Path(suite).name)
        if identity:
            step.run("chown", "-R", str(identity["user"]), build.tree)
        yield suite, passes(build.make, step, "-C", suite, "check", **identity)


def wired_tests():
    return unittest.TestLoader().discover(HERE)


def check_sites(build):
    for mode in ("verify", "on"):
        step = build.workspace.step(f"Testing the sites in mode {mode}", mode)
        with open(step.log, "a") as log, mock.patch.object(WiredTest, "mode",
                                                           mode):
            result = unittest.TextTestRunner(log, verbosity=2).run(
                wired_tests())
        for test, trace in result.errors + result.failures:
            print(test, trace, sep="\n", flush=True)
        yield (f"{result.testsRun} tests in mode {mode}, "
               f"{len(result.skipped)} skipped", result.wasSuccessful())


def check_server(build, with_hooks):
    step = build.workspace.step("Building the patched server", "build")
    build.wire(step, "--also", ",".join(
        name for name, site in all_sites().items() if site.on_request))
    WiredTest.bindir = build.install(step, "patched")
    yield from check_suites(build)
    with Cluster(WiredTest.bindir) as WiredTest.template:
        wired = re.findall(r"; ([\w-]+):",
                           WiredTest.template.sql("SHOW invalcore.status"))
        WiredTest.template.stop()
        yield from check_sites(build)
        if with_hooks:
            yield from hooks.check(build, wired_tests(), wired)
    yield "soak", passes(build.workspace.step("Soaking", "soak").run,
                         sys.executable, VENDOR.with_name("workloads"),
                         "--soak", WiredTest.bindir, "--seconds", SOAK_SECONDS,
                         "--scripts=1000")


def checks(build, arguments):
    yield from check_fit(build)
    if not arguments.fit_only:
        yield from check_server(build, arguments.hooks)


def main():
    arguments = parse_arguments()
    source = sources.find(arguments)
    outcomes = []
    with configured(arguments.folder / f"test-{source.name}", source,
                    [*OPTIONS, *arguments.configure]) as build:
        for name, passed in checks(build, arguments):
            print(f"  {source.name}: {'ok' if passed else 'FAILED'}: {name}",
                  flush=True)
            outcomes.append(passed)
    print(f"PostgreSQL {source.name}: {outcomes.count(True)} passed, "
          f"{outcomes.count(False)} failed")
    return all(outcomes)


if __name__ == "__main__":
    run_command("tests/wired/run", main)
