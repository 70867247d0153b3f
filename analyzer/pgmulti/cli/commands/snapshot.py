"""`pgmulti snapshot`."""

import argparse
import gzip
import sys

from pgmulti.cli.options import Commands, Parser
from pgmulti.source.errors import InputError

# The server counts milliseconds in 32 bits.
_LONGEST_SECONDS = 2_000_000


def seconds(text: str) -> float:
    if not 0 <= float(text) <= _LONGEST_SECONDS:
        raise ValueError(text)
    return float(text)


def register(commands: Commands) -> None:
    summary = "save a database's catalog, for --schema"
    parser = commands.add_parser("snapshot", help=summary, description=summary)
    add = parser.add_argument
    # Several words, so that an unquoted "host=h password=p" is not echoed as an unrecognized argument.
    add("dsn", nargs="*", metavar="DSN", help="a URI, a keyword string or a database; default: the PG* variables")
    add("-o", "--output", metavar="FILE", help="replaced only on success, and compressed if *.gz; default: stdout")
    add("--sql", action="store_true", help="print a psql script that gives the same file, and do not connect")
    add("--workload", action="store_true", help="also store the statistics that `pgmulti workload` ranks")
    add_timeouts(parser)
    parser.set_defaults(run=_run)


def add_timeouts(parser: Parser) -> None:
    add = parser.add_argument
    add("--lock-timeout", type=seconds, default=10, metavar="SECONDS", help="default: 10; 0 is no limit")
    add("--statement-timeout", type=seconds, default=300, metavar="SECONDS", help="default: 300; 0 is no limit")


def _run(options: argparse.Namespace) -> int:
    from pgmulti.engine.project.atomic_write import write_atomically
    from pgmulti.server.snapshot.script import Timeouts, psql_script

    timeouts = Timeouts(options.lock_timeout, options.statement_timeout)
    if options.sql and options.dsn:
        raise InputError("--sql does not connect: give the DSN to psql")
    if options.sql:
        content = psql_script(timeouts, options.workload).encode()
    else:
        from pgmulti.server.snapshot.take import take_snapshot

        content = take_snapshot(" ".join(options.dsn), timeouts, options.workload)
    if options.output in (None, "-"):
        sys.stdout.buffer.write(content)
    elif options.output.endswith(".gz"):
        write_atomically(options.output, gzip.compress(content, mtime=0))
    else:
        write_atomically(options.output, content)
    return 0
