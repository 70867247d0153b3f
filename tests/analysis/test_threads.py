"""Calls from several threads give what one call gives, whatever the threads' stack size."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

PROGRAM = """
import gc, json, sys, threading
import pgmulti

def default(terms):
    return "random()" + " + 1" * terms

def script(terms):
    return pgmulti.Source("a.sql", f"CREATE TABLE d (a int DEFAULT {default(terms)}, b int); COPY d (b) FROM 'f';")

table = {"schema": "public", "object": "relation", "name": "d", "kind": "table"}
column = {"schema": "public", "object": "column", "relation": "d", "name": "a", "type": "int", "default": default(900)}
objects = [{"object": "schema", "name": "public"}, table, column]
head = {"format": "pgmulti-snapshot", "format_version": 1, "server_version": 180000, "database": "d"}
snapshot = pgmulti.Source("s.json", json.dumps(head | {"objects": objects}))
calls = [
    lambda: pgmulti.check(script(1)).writes,
    lambda: pgmulti.check(script(1500)).writes,
    lambda: pgmulti.check(script(1600)).writes,
    lambda: pgmulti.tables(script(1400)).tables,
    lambda: pgmulti.tables(schema=snapshot).tables,
]
found, limit, size = set(), sys.getrecursionlimit(), int(sys.argv[1])

def work(first):
    for turn in range(first, first + len(calls)):
        found.add((turn % len(calls), calls[turn % len(calls)]()[0].verdict))

threading.stack_size(size)
sys.setswitchinterval(0.0005)
threads = [threading.Thread(target=work, args=(first,)) for first in range(5)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
work(0)
assert (sys.getrecursionlimit(), threading.stack_size(), gc.isenabled()) == (limit, size, True)
print(*(verdict for _, verdict in sorted(found)))
"""


@pytest.mark.parametrize("stack_size", [0, 256 << 10])
def test_deep_expressions_from_five_threads(stack_size: int) -> None:
    done = subprocess.run([sys.executable, "-c", PROGRAM, str(stack_size)], capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stderr[-2000:]) == (0, "")
    assert done.stdout.split() == ["single", "single", "unknown", "single", "single"]
