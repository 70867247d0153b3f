"""What the HTML pages share: their base style, and a policy under which they can load nothing else."""

import base64
import hashlib
from importlib import resources


def asset(package: str, suffix: str) -> str:
    return resources.files(package).joinpath(f"page.{suffix}").read_text(encoding="utf-8")


def style_of(package: str) -> str:
    return asset("pgmulti.report", "css") + asset(package, "css")


def _allowed(content: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()}'"


def policy(style: str, script: str = "") -> str:
    """A Content-Security-Policy that allows just this style and this script."""
    return f"default-src 'none'; style-src {_allowed(style)}" + (f"; script-src {_allowed(script)}" if script else "")
