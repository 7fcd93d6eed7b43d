"""What the summaries put first: bench/headlines.toml."""

from dataclasses import dataclass
from pathlib import Path

from .targets import Plot, checked, load_toml, take


@dataclass(frozen=True)
class Headlines:
    panels: list[Plot]  # of the published plot
    contenders: str  # ours, in the table of traces


def load_headlines(path: Path) -> Headlines:
    return load_toml(path, lambda document: Headlines(
        take(document, "panel", Plot), **checked(document.pop("traces", {}))))
