"""Run random PL/pgSQL programs through pgmulti and on real servers, and print how well they agree."""

import argparse
import math
import sys
from collections import Counter

from fuzz.programs.search import explore
from support.postgres import MAJORS, find_installations, running


def main():
    parser = argparse.ArgumentParser(prog="python -m fuzz.programs", description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--programs", type=int, default=9000, help="in all, shared evenly among the versions")
    parser.add_argument("--versions", type=int, nargs="+", choices=MAJORS, default=MAJORS, metavar="MAJOR")
    options = parser.parse_args()
    installed, total = find_installations(), Counter()
    if missing := [major for major in options.versions if major not in installed]:
        parser.error(f"no PostgreSQL {missing[0]}; tests/run installs it")
    for major in options.versions:
        with running(installed[major]) as server:
            for result in explore(server, options.seed, math.ceil(options.programs / len(options.versions)), total):
                print(f"-- PostgreSQL {major} disagrees on {', '.join(result.wrong)}:\n{result.script}", flush=True)
    print(", ".join(f"{total[key]:,} {key}" for key in ("programs", "rejected", "marks", "set", "unknown", "wrong")))
    return 1 if total["wrong"] else 0


if __name__ == "__main__":
    sys.exit(main())
