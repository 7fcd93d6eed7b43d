"""One of the soak's connections, which runs random scripts."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence
from random import Random

from cluster import Cluster, ClusterError, Session

from .scripts import Writer

PATIENCE = 300  # Seconds for one script.
CRASHED = re.compile("crash of another server|closed the connection"
                     "|connection to server|terminating connection")
CANCELLED = "conflict with recovery"


class Client:
    def __init__(self, name: str, cluster: Cluster, writers: Sequence[Writer],
                 seed: int, set_up: str = "") -> None:
        self.name = name
        self.scripts_run = 0
        self.faults: list[str] = []
        self.expects_crash = False
        self._cluster = cluster
        self._writers = writers
        self._dice = Random(f"{seed} {name}")
        self._set_up = set_up
        self._session: Session | None = None

    def run(self, scripts: int, deadline: float) -> None:
        """Stop at either bound, or at the first fault."""
        for _ in range(scripts):
            if self.faults or time.monotonic() > deadline:
                break
            writer = self._dice.choice(self._writers)
            try:
                self._run_script(writer)
            except ClusterError as error:
                self._disconnect()
                if CANCELLED in str(error) or (self.expects_crash
                                               and CRASHED.search(str(error))):
                    self._cluster.wait_for("SELECT true")
                else:
                    self.faults.append(f"{writer.__name__}: {error}")
        self._disconnect()

    def _run_script(self, writer: Writer) -> None:
        if not self._session:
            self._session = self._cluster.session()
            self._session.script(self._set_up, PATIENCE)
        script = writer(self._dice, self.name)
        printed = self._session.script(script.text, PATIENCE).splitlines()
        wanted = list(map(str, script.prints))
        if printed != wanted:
            self.faults.append(f"{writer.__name__}: printed {printed}, "
                               f"not {wanted}")
        self.scripts_run += 1

    def _disconnect(self) -> None:
        if self._session:
            self._session.close()
            self._session = None
