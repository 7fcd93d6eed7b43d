"""What the summaries put first: bench/headlines.toml."""

from dataclasses import dataclass
from pathlib import Path

from .targets import Part, Plot, checked, load_toml, take


@dataclass(frozen=True)
class Headlines:
    panels: list[Plot]  # of the published plot
    order: list[str]  # of the parts; any others follow
    contenders: str  # ours, in the table of traces

    def arranged(self, parts: list[Part]) -> list[Part]:
        places = {name: at for at, name in enumerate(self.order)}
        return sorted(parts, key=lambda p: places.get(p.name, len(places)))


def load_headlines(path: Path) -> Headlines:
    return load_toml(path, lambda document: Headlines(
        take(document, "panel", Plot), document.pop("order", []),
        **checked(document.pop("traces", {}))))
