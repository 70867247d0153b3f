"""`pgmulti rules`, `profiles` and `explain`."""

import argparse
import sys

from pgmulti.cli.options import Commands
from pgmulti.source.errors import InputError
from pgmulti.source.spelling import did_you_mean


def register(commands: Commands) -> None:
    rules = commands.add_parser("rules", help="list the rules")
    rules.add_argument("--format", choices=("text", "json", "markdown"), default="text", help="default: text")
    rules.set_defaults(run=_rules)
    profiles = commands.add_parser("profiles", help="list the profiles, or show the conditions for batching of some")
    profiles.add_argument("names", nargs="*", metavar="NAME|FILE", help="a built-in profile or a TOML file")
    profiles.add_argument("--format", choices=("text", "json"), default="text", help="default: text")
    profiles.set_defaults(run=_profiles)
    explain = commands.add_parser("explain", help="explain one rule")
    explain.add_argument("rule", metavar="RULE", help="its id, such as volatile-default")
    explain.set_defaults(run=_explain)


def _rules(options: argparse.Namespace) -> int:
    from pgmulti.report import reference

    formats = {"text": reference.rule_list, "json": reference.rules_json, "markdown": reference.rules_markdown}
    sys.stdout.write(formats[options.format]())
    return 0


def _profiles(options: argparse.Namespace) -> int:
    from pgmulti.engine.project.profile_choice import profile_named
    from pgmulti.report import reference
    from pgmulti_rules.profile import profile_names

    profiles = [profile_named(name) for name in options.names or profile_names()]
    as_json = options.format == "json"
    sys.stdout.write(
        reference.profiles_json(profiles) if as_json else reference.profile_list(profiles, bool(options.names))
    )
    return 0


def _explain(options: argparse.Namespace) -> int:
    from pgmulti.report import reference
    from pgmulti_rules.all_rules import RULES

    if options.rule not in RULES:
        hint = did_you_mean(options.rule, RULES, "`pgmulti rules` lists them")
        raise InputError(f'unknown rule "{options.rule}"; {hint}')
    sys.stdout.write(reference.explanation(RULES[options.rule]))
    return 0
