"""A file in tests/data whose sections start with `[name]` and list pieces of SQL."""

from pathlib import Path


class Sections:
    def __init__(self, name: str) -> None:
        text = (Path(__file__).parents[1] / "data" / name).read_text(encoding="utf-8")
        self._texts = dict(section.split("]\n", 1) for section in text.split("\n\n[")[1:])

    def text(self, section: str) -> str:
        return self._texts[section]

    def items(self, section: str) -> list[str]:
        """A semicolon or the end of a line ends an item."""
        return [part.strip() for line in self._texts[section].strip().splitlines() for part in line.split(";")]
