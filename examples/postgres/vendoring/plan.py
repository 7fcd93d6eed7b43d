"""Work out what every file should hold, before any is written."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from amalgamate import all_parts

from . import copies, damage, edits, known, marks, settings
from .baseline import Baseline
from .choice import KEPT, Choice, kept_in
from .site import MAJORS, Site, Wiring, all_sites
from .tree import Contents, Problems, Refusal, Tree

FIRST_MAJOR_WITH_MESON = 16


class Skip(NamedTuple):
    """A default site that does not fit."""

    site: Site
    reasons: list[str]
    is_a_loss: bool


class Plan(NamedTuple):
    wanted: Contents
    skipped: Sequence[Skip] = ()


def undo(tree: Tree) -> Plan:
    tree.require(copies.MAKEFILE)
    baseline = Baseline(tree)
    problems = Problems()
    problems.reasons += [reason for path, reason in baseline.conflicts.items()
                         if path in baseline.changes]
    return Plan(_checked(baseline, {**baseline.changes, KEPT: None}, problems))


def copy_only(tree: Tree) -> Plan:
    baseline = _baseline_of_supported(tree)
    if baseline.wired:
        raise Refusal("the tree is patched: update it without --copy-only, "
                      "or use --undo first")
    problems = Problems()
    wanted = dict(baseline.changes)
    glue = {**copies.glue_in(copies.GLUE), **_glue_for(baseline, [])}
    _copy(baseline, copies.fresh_copies(glue, all_parts()), wanted, problems)
    return Plan(_checked(baseline, wanted, problems))


def copy_and_wire(tree: Tree, given: Choice) -> Plan:
    baseline = _baseline_of_supported(tree)
    kept = kept_in(tree)
    choice = kept.amended(given)
    problems = Problems()
    accepted: dict[str, Wiring] = {}
    edited: dict[str, str] = {}
    skipped = []
    for site in (settings.SITE, *_chosen(tree, choice)):
        wiring = Wiring(site, tree, baseline.files)
        reasons = wiring.reasons_against() + [
            f"site {site.name} needs site {name}"
            for name in site.needs if name not in accepted]
        if not reasons:
            try:
                edited = _edited_files([*accepted.values(), wiring])
                accepted[site.name] = wiring
            except Refusal as refusal:
                reasons += refusal.args
        if site.required or choice.insists_on(site.name):
            problems.reasons += reasons
            if wiring.unknown_pieces():
                problems.reasons.append(
                    "(to accept code that you have reviewed, add its line "
                    f"from --digests to {known.ACCEPTED})")
            if reasons and site is not settings.SITE:
                problems.reasons.append(
                    f"(to go on without that site, use --skip {site.name})")
        elif reasons:
            skipped.append(Skip(site, reasons, wiring.has_scan))
    wanted = {**baseline.changes, **edited}
    if choice.text() != kept.text():
        wanted[KEPT] = choice.text()
    sites = [wiring.site for wiring in accepted.values()
             if wiring.site is not settings.SITE]
    _copy(baseline, _copies_for(baseline, sites), wanted, problems)
    return Plan(_checked(baseline, wanted, problems), skipped)


def wirings(tree: Tree, given: Choice) -> list[Wiring]:
    """What each chosen site makes of the tree, whether or not it fits."""
    baseline = _baseline_of_supported(tree)
    return [Wiring(site, tree, baseline.files)
            for site in _chosen(tree, kept_in(tree).amended(given))]


def _baseline_of_supported(tree: Tree) -> Baseline:
    major = tree.major_version()
    if major not in MAJORS:
        raise Refusal(f"this is PostgreSQL {major}, which is too "
                      f"{'old' if major < MAJORS[0] else 'new'}: vendor takes "
                      f"{MAJORS[0]} to {MAJORS[-1]}")
    baseline = Baseline(tree)
    if baseline.conflicts:
        raise Refusal(*baseline.conflicts.values())
    return baseline


def _chosen(tree: Tree, choice: Choice) -> list[Site]:
    major = tree.major_version()
    chosen = []
    for name, site in all_sites().items():
        if choice.insists_on(name):
            if major not in site.majors:
                raise Refusal(f"site {name} is for PostgreSQL {site.majors[0]}"
                              f" to {site.majors[-1]}, and this is {major}; "
                              f"use --skip {name}")
            chosen.append(site)
        elif (not choice.only and name not in choice.skip
              and major in site.majors and not site.on_request):
            chosen.append(site)
    return chosen


def _edited_files(accepted: Iterable[Wiring]) -> dict[str, str]:
    texts = {}
    by_path: dict[str, list[edits.Edit]] = {}
    for wiring in accepted:
        for path, file in wiring.opened.items():
            if file.editor.edits:
                texts[path] = file.source.text
                by_path.setdefault(path, []).extend(file.editor.edits)
    edited = {path: edits.apply(path, text, by_path[path])
              for path, text in texts.items()}
    for path, text in texts.items():
        if (marks.without_edits(edited[path]) != text
                or damage.in_file(path, edited[path])):
            raise Refusal(f"{path}: --undo could not restore it; do lines of "
                          "its own end in /* invalcore */?")
    return edited


def _copies_for(baseline: Baseline, sites: list[Site]) -> dict[str, str]:
    glue = _glue_for(baseline, sites)
    if any(not name.startswith("icpg_") for name in baseline.names_used):
        return copies.fresh_copies(glue, all_parts())
    return copies.fresh_copies(glue, [
        *copies.parts_in(glue), *(part for s in sites for part in s.parts)])


def _glue_for(baseline: Baseline, sites: list[Site]) -> dict[str, str]:
    """What the sites need, and what the tree's own code uses."""
    available = copies.glue_in(copies.GLUE)
    files = {}
    wired = []
    for site in all_sites().values():
        glue = copies.glue_in(site.folder)
        available.update(glue)
        if site in sites or _is_wired_by_hand(baseline, site, glue):
            files.update(glue)
            wired.append(site.name)
    files["icpg_sites.c"] = settings.site_list(wired, all_sites())
    called = [name for name, text in available.items() if name[-1] == "h"
              and baseline.names_used.intersection(
                  re.findall(r"\bicpg_\w+(?=\()", text))]
    return copies.with_needed_glue(files, [*baseline.headers_used, *called],
                                   available)


def _is_wired_by_hand(baseline: Baseline, site: Site,
                      glue: Mapping[str, str]) -> bool:
    """Does the tree's own code include the header that declares the site?"""
    return any(f" {settings.object_of(site.name)};" in glue.get(header, "")
               for header in baseline.headers_used)


def _copy(baseline: Baseline, fresh: Mapping[str, str],
          wanted: dict[str, str | None], problems: Problems) -> None:
    tree = baseline.tree
    problems.reasons += [
        f"cannot find {folder}"
        for folder in (copies.SOURCE_FOLDER, copies.HEADER_FOLDER)
        if not (tree.root / folder).is_dir()]
    problems.reasons += [
        f"{path} exists, and is not a copy of ours" for path in fresh
        if path not in baseline.copies and (tree.root / path).exists()]
    wanted.update(fresh)

    def own(path: str) -> str:
        return baseline.changes.get(path) or tree.require(path)

    with problems.gathered():
        wanted[copies.MAKEFILE] = copies.with_make_entries(
            own(copies.MAKEFILE), fresh)
    if tree.major_version() >= FIRST_MAJOR_WITH_MESON:
        with problems.gathered():
            wanted[copies.MESON_BUILD] = copies.with_meson_entries(
                own(copies.MESON_BUILD), fresh)
    if tree.read(copies.NOT_INDENTED):
        wanted[copies.NOT_INDENTED] = copies.with_indent_exemption(
            own(copies.NOT_INDENTED))


def _checked(baseline: Baseline, wanted: Contents,
             problems: Problems) -> Contents:
    glue = copies.glue_in(copies.GLUE)
    for site in all_sites().values():
        its_glue = copies.glue_in(site.folder)
        if _is_wired_by_hand(baseline, site, its_glue):
            glue.update(its_glue)
    offered = {name for file, text in glue.items()
               if file.endswith(".h") for name in re.findall(r"\w+", text)}
    baseline.require_marks(offered, wanted, problems)
    if not problems.reasons:
        baseline.require_own_wiring_kept(wanted, problems)
    for path in wanted:
        with problems.gathered():
            baseline.tree.require_inside(path)
    problems.refuse_if_any()
    return wanted
