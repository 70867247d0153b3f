"""From an edit to its diagnostics, and memory over many edits, with the real `pgmulti lsp`. Linux only."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from inputs import migration
from measure import PGMULTI


def edited(edit: int, last: int) -> str:
    """No two texts, names or function bodies are alike, and most end in a half-typed statement."""
    typing = f"COPY t0 (name, amount) FROM '/data/{edit}.csv';"
    return f"""CREATE TABLE new{edit} (id bigint, at timestamptz DEFAULT clock_timestamp());
CREATE FUNCTION stamp{edit}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.name := '{edit}'; RETURN NEW; END $$;
CREATE TRIGGER stamp BEFORE INSERT ON t{last} FOR EACH ROW EXECUTE FUNCTION stamp{edit}();
ALTER TABLE t1 ALTER amount TYPE float8;
INSERT INTO new{edit} (id) SELECT id FROM t2;
{typing[: edit % (len(typing) + 1)]}
COPY t{last} (name) FROM '/data/last.csv';
"""


def short(edit: int) -> str:
    """Quick to check, and still a new table and a new finding each time."""
    return f"CREATE TABLE new{edit} (c{edit} int);\nCOPY t5 (name) FROM '/data/{edit}.csv';\n"


class Client:
    def __init__(self) -> None:
        self.process = subprocess.Popen([PGMULTI, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def send(self, method: str, params: object, **rest: object) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **rest}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self) -> Any:
        assert self.process.stdout
        length = int(self.process.stdout.readline().split()[1])
        while self.process.stdout.readline().strip():
            pass
        return json.loads(self.process.stdout.read(length))

    def diagnostics(self, path: Path, version: int) -> Any:
        while True:
            params = self.receive().get("params") or {}
            if (params.get("uri"), params.get("version")) == (path.as_uri(), version):
                return params["diagnostics"]

    def open(self, path: Path) -> float:
        start = time.perf_counter()
        document = {"uri": path.as_uri(), "languageId": "sql", "version": 0, "text": path.read_text()}
        self.send("textDocument/didOpen", {"textDocument": document})
        self.diagnostics(path, 0)
        return time.perf_counter() - start

    def edit(self, path: Path, version: int, text: str) -> float:
        start = time.perf_counter()
        document = {"uri": path.as_uri(), "version": version}
        self.send("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]})
        assert any(each.get("code") == "before-row-trigger" for each in self.diagnostics(path, version)), text
        return time.perf_counter() - start

    def start(self, paths: list[Path]) -> float:
        """The time that the last file's diagnostics take. An early migration stays open too, as it often does."""
        self.send("initialize", {"capabilities": {}, "initializationOptions": {"debounceMs": 0}}, id=1)
        self.receive()
        self.send("initialized", {})
        self.open(paths[1])
        return self.open(paths[-1])

    def hover(self, path: Path) -> float:
        start = time.perf_counter()
        at = {"textDocument": {"uri": path.as_uri()}, "position": {"line": 4, "character": 0}}
        self.send("textDocument/hover", at, id=2)
        while (answer := self.receive()).get("id") != 2:
            pass
        assert answer["result"]
        return time.perf_counter() - start

    def stop(self) -> None:
        self.send("shutdown", None, id=3)
        self.receive()
        self.send("exit", None)

    def processor_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self) -> float:
        pages = int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def cold_check(root: Path) -> float:
    start = time.perf_counter()
    subprocess.run(
        [PGMULTI, "check", "--no-cache", "--fail-on", "never"], cwd=root, stdout=subprocess.DEVNULL, check=True
    )
    return time.perf_counter() - start


def measure(root: Path, count: int, timed: int, edits: int) -> bool:
    (root / "pgmulti.toml").write_text('paths = ["migrations"]\n')
    (root / "migrations").mkdir()
    paths = [root / f"migrations/{n:04}_change.sql" for n in range(count + 1)]
    for n, path in enumerate(paths):
        path.write_text(migration(n) if n < count else edited(0, count - 1))
    load = os.getloadavg()[0]
    cold = min(cold_check(root) for _ in range(3))
    os.environ["PGMULTI_CACHE_DIR"] = str(root / "cache")
    for cache in ("empty", "filled"):
        with (client := Client()).process:
            first, hover = client.start(paths), client.hover(paths[-1])
            print(f"{cache} cache: first diagnostics {first * 1000:.0f} ms, first hover {hover * 1000:.0f} ms")
            client.stop()
    client, memory = Client(), []
    with client.process:
        client.start(paths)
        used = client.processor_seconds()
        times = [client.edit(paths[-1], edit, edited(edit, count - 1)) for edit in range(1, timed + 1)]
        used, cuts = client.processor_seconds() - used, statistics.quantiles(times, n=100)
        print(f"{count} earlier migrations; load average {load:.1f} before, {os.getloadavg()[0]:.1f} after")
        print(f"cold check, best of 3: {cold * 1000:.0f} ms")
        print(f"{timed:,} edits: p50 {cuts[49] * 1000:.1f} ms, p95 {cuts[94] * 1000:.1f}, p99 {cuts[98] * 1000:.1f}")
        print(f"p95 / cold check: {cuts[94] / cold:.3f}; server CPU an edit: {used / timed * 1000:.1f} ms", flush=True)
        for edit in range(1, edits + 1):
            client.edit(paths[-1], timed + edit, short(edit))
            if edit % (edits // 10) == 0:
                memory.append(client.megabytes())
                print(f"resident after {edit:,} more edits: {memory[-1]:.1f} MB", flush=True)
        client.stop()
    return cuts[94] < min(0.05, cold / 10) and memory[-1] - memory[len(memory) // 2] < 2


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--migrations", type=int, default=700)
    parser.add_argument("--timed", type=int, default=300)
    parser.add_argument("--edits", type=int, default=10_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(
            0
            if measure(Path(folder).resolve(), options.migrations, options.timed, options.edits)
            else "a target was missed"
        )
