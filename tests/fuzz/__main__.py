"""Run generated cases through pgmulti and on real servers, and print how well they agree."""

import argparse
import math
import resource
import sys

from fuzz.search import Disagreement, explore, reduced
from fuzz.session import session_on
from fuzz.tally import Tally
from support.postgres import MAJORS, find_installations, running, servers_folder

# The servers inherit this. One that takes endless recursion badly then rejects the statement, and spares the machine.
MOST_MEMORY = 2 * 1024**3


def run(installation, seed, count, tally, in_blocks):
    with running(installation) as server, session_on(server) as session:

        def record(case):
            tally.add(installation.version, case)
            if case.faults:
                print(f"-- PostgreSQL {installation.version} disagrees:")
                print(Disagreement(reduced(session, case)), flush=True)

        explore(session, seed, count, record, keep_going=True, in_blocks=in_blocks)


def main():
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--cases", type=int, default=10_000, help="in all, shared evenly among the versions")
    parser.add_argument("--versions", type=int, nargs="+", choices=MAJORS, default=MAJORS, metavar="MAJOR")
    parser.add_argument("--blocks", type=float, default=0, metavar="SHARE", help="of the DDL, to put in DO blocks")
    options = parser.parse_args()
    if options.cases < 1:
        parser.error("--cases must be at least 1")
    installed, tally = find_installations(), Tally()
    if missing := [major for major in options.versions if major not in installed]:
        parser.error(f"no PostgreSQL {missing[0]} in {servers_folder()} or on this system; tests/run installs it")
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if soft == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, hard))
    for major in options.versions:
        print(f"PostgreSQL {installed[major].version}", file=sys.stderr)
        run(installed[major], options.seed, math.ceil(options.cases / len(options.versions)), tally, options.blocks)
    print(tally, end="")
    return 1 if tally.total["wrong"] else 0


if __name__ == "__main__":
    sys.exit(main())
