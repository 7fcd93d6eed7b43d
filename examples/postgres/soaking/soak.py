"""Load a patched server in verify mode, and then audit it.

A scratch primary runs concurrent DDL and prepared statements, and feeds a
standby and a subscriber. In the second of three rounds one of its backends is
killed. After each round no site may have logged a miss, no buffer may have
outlived its file, and the three servers' rows must agree. The status is 1 if
anything is amiss. It needs contrib/pg_buffercache to be installed. Only the
limits that you give apply; with neither, they are --seconds 60 --scripts 1000.
"""

from __future__ import annotations

import json
import os
import signal
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cluster import Cluster, ClusterError, Settings

from . import audit, scripts
from .client import Client

ROUNDS = 3
ROUND_WITH_CRASH = 2
WRITERS = 4
FAULTS_SHOWN = 20

SETTINGS: Settings = {
    "invalcore.mode": "verify",
    # Small, so that pages are evicted.
    "shared_buffers": "16MB", "temp_buffers": "800kB",
    "wal_level": "logical", "wal_keep_size": "1GB",
    "wal_retrieve_retry_interval": "100ms",
    "wal_receiver_status_interval": "1s",
    "max_standby_streaming_delay": "1s",
    "allow_in_place_tablespaces": "on", "client_min_messages": "error",
    "fsync": "off", "jit": "off",
    "autovacuum": "off",  # It would change files during an audit.
}

# Not from 18 on: under this, the apply worker of a stock 18.3 crashes.
SPILLING: Settings = {"logical_decoding_work_mem": "64kB"}


class Soak:
    def __init__(self, primary: Cluster, seed: int) -> None:
        self.primary = primary
        self.subscriber = primary.companion()
        for cluster in (primary, self.subscriber):
            cluster.sql("CREATE EXTENSION pg_buffercache;"
                        + scripts.LEDGER_SCHEMA)
        self.standby = primary.standby()
        primary.sql(scripts.PRIMARY_SCHEMA)
        self.subscriber.sql(
            f"CREATE SUBSCRIPTION ledgers CONNECTION $${primary.conninfo}$$"
            " PUBLICATION ledgers WITH (copy_data = off)")
        self.servers = {"primary": primary, "standby": self.standby,
                        "subscriber": self.subscriber}
        self.writers = [Client(f"writer{n}", primary, scripts.ON_PRIMARY, seed,
                               scripts.PREPARE) for n in range(WRITERS)]
        self.clients = [
            *self.writers,
            Client("standby", self.standby, scripts.ON_STANDBY, seed),
            Client("subscriber", self.subscriber, scripts.ON_SUBSCRIBER, seed)]

    def round(self, seconds: float, count: int, crash: bool) -> list[str]:
        """Load the servers and audit them; return the faults."""
        faults = []
        try:
            self._load(seconds, count, crash)
            faults += [f"{client.name}: {fault}" for client in self.clients
                       for fault in client.faults]
            # A server that keeps crashing would never catch up.
            if not faults:
                faults += self._audit()
        except ClusterError as error:
            faults.append(str(error))
        return [f"{name} logged: {line}"
                for name, cluster in self.servers.items()
                for line in audit.alarms(cluster)] + faults

    def _load(self, seconds: float, count: int, crash: bool) -> None:
        for client in self.writers:
            client.expects_crash = crash
        deadline = time.monotonic() + seconds
        with ThreadPoolExecutor(len(self.clients)) as pool:
            runs = [pool.submit(client.run, count, deadline)
                    for client in self.clients]
            try:
                if crash:
                    self._kill_a_backend(min(seconds / 3, 2))
                for each in runs:
                    each.result()
            except BaseException:
                for client in self.clients:
                    client.faults.append("interrupted")
                raise

    def _kill_a_backend(self, after: float) -> None:
        """It is busy changing tags, so that it may die in a report."""
        victim = self.primary.session()
        victim.sql("CREATE UNLOGGED TABLE victim (id int)")
        victim.send("DO $$ BEGIN FOR n IN 1..100000 LOOP INSERT INTO victim"
                    " SELECT generate_series(1, 2000); TRUNCATE victim;"
                    " COMMIT; END LOOP; END $$")
        time.sleep(after)
        os.kill(victim.pid, signal.SIGKILL)
        # It stays listed until the crash has reset shared memory.
        self.primary.wait_for("SELECT NOT EXISTS (SELECT FROM pg_stat_activity"
                              f" WHERE pid = {victim.pid})")

    def _audit(self) -> Iterator[str]:
        self._wait_for_copies()
        for name, cluster in self.servers.items():
            # Before reading the tables evicts what it looks for.
            for fault in audit.orphaned_buffers(cluster):
                yield f"{name}: {fault}"
            cluster.sql("CHECKPOINT")
        for name, pattern in (("standby", "%"), ("subscriber", "ledger%")):
            for fault in audit.differing_tables(self.primary,
                                                self.servers[name], pattern):
                yield f"{name}: {fault}"

    def _wait_for_copies(self) -> None:
        """Send a last row, once no backend has temporary tables to drop."""
        for cluster in (self.primary, self.subscriber):
            cluster.wait_for("SELECT count(*) = 1 FROM pg_stat_activity"
                             " WHERE backend_type = 'client backend'")
        last = self.primary.sql(
            "INSERT INTO ledger0 VALUES (-txid_current(), lpad('', 400))"
            " RETURNING id")
        for cluster in (self.standby, self.subscriber):
            cluster.wait_for(f"SELECT count(*) = 1 FROM ledger0"
                             f" WHERE id = {last}")


def _lookups(cluster: Cluster) -> Counter[str]:
    """By site. A stock server has none."""
    totals = cluster.sql("SELECT current_setting('invalcore.totals', true)")
    return Counter({row["site"]: row["lookups"]
                    for row in json.loads(totals or "[]")})


def run(bindir: Path, overrides: Settings, seconds: float, count: int,
        seed: int) -> bool:
    """Print a report, and return whether all was sound."""
    with Cluster(bindir, SETTINGS, start=False) as primary:
        primary.start({**(SPILLING if primary.major < 18 else {}),
                       **overrides})
        soak = Soak(primary, seed)
        for number in range(1, ROUNDS + 1):
            faults = soak.round(seconds / ROUNDS, count,
                                crash=number == ROUND_WITH_CRASH)
            print(f"round {number}: "
                  f"{sum(each.scripts_run for each in soak.clients):,} "
                  f"scripts so far, {len(faults):,} faults", flush=True)
            if faults:
                print(*faults[:FAULTS_SHOWN], "UNSOUND", sep="\n")
                return False
        lookups = sum(map(_lookups, soak.servers.values()), Counter[str]())
    print("lookups since the last crash:", ", ".join(
        f"{site} {count:,}" for site, count in sorted(lookups.items()))
        or "none, so no site was tested")
    print("sound")
    return True
