"""Where and how a run was made."""

import os
import platform
import re
from pathlib import Path

from .results import Json

# By the first word of a contender's name.
PEER_LIBRARIES = {"boost": "Boost", "pbds": "pb_ds", "khash": "khash"}


def processor() -> str:
    try:
        description = Path("/proc/cpuinfo").read_text(encoding="utf-8")
    except OSError:
        description = ""
    model = re.search(r"^model name\s*: (.+)$", description, re.MULTILINE)
    name = f"{model[1]}, {platform.machine()}" if model else platform.machine()
    return f"{name}, virtual" if " hypervisor" in description else name


def system() -> str:
    kernel = f"{platform.system()} {platform.release().split('-')[0]}"
    try:
        return f"{platform.freedesktop_os_release()['PRETTY_NAME']}, {kernel}"
    except OSError:
        return kernel


def survey(cases: list[str]) -> Json:
    """What Google Benchmark's own context leaves out."""
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    built = {case.rpartition("/")[2].partition("-")[0] for case in cases}
    return {
        "processor": processor(),
        "memory": f"{memory / 2**30:.0f} GiB",
        "system": system(),
        "absent_peers": [name for prefix, name in PEER_LIBRARIES.items()
                         if prefix not in built],
    }


def describe(context: Json) -> dict[str, str]:
    """Label and text. Plain Google Benchmark results lack some of them."""
    caches = ", ".join(
        f"L{cache['level']} {cache['size'] // 1024:,} KiB"
        for cache in context.get("caches", [])
        if cache["type"] != "Instruction")
    facts = {
        "Processor": f"{context.get('processor', 'unknown')}; "
                     f"{context.get('num_cpus', '?')} cores at "
                     f"{context.get('mhz_per_cpu', '?')} MHz",
        "Caches": caches,
        "Memory": context.get("memory", ""),
        "System": context.get("system", ""),
        "Compiler": " ".join(context[key] for key in ("compiler", "flags")
                             if key in context),
        "Peers not installed": ", ".join(context.get("absent_peers", [])),
        "Date": context.get("date", "")[:10],
        "Command": context.get("command", ""),
        "Repeats": context.get("repeats", ""),
    }
    if context.get("cpu_scaling_enabled"):
        facts["Warning"] = "frequency scaling was on, which adds noise"
    return {label: text for label, text in facts.items() if text}
