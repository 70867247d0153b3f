"""`pgmulti lsp`."""

import argparse

from pgmulti.cli.options import Commands, add_no_cache


def register(commands: Commands) -> None:
    summary = "the language server, for an editor to start"
    parser = commands.add_parser("lsp", help=summary, description=summary)
    parser.add_argument("--stdio", action="store_true", help="ignored: it always speaks over stdin and stdout")
    add_no_cache(parser)
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    from pgmulti.lsp.server import serve

    return serve(options.cache)
