"""Suggests the word that a misspelt one may mean."""

from collections.abc import Iterable


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    import difflib  # Most runs meet no mistake.

    return next(iter(difflib.get_close_matches(word, choices, 1, cutoff)), None)


def did_you_mean(word: str, choices: Iterable[str], otherwise: str) -> str:
    return f'did you mean "{meant}"?' if (meant := nearest(word, choices)) else otherwise
