"""The rules about which files of a folder run."""

from pgmulti_rules.registry import describe

describe(
    "left-out",
    "diagnostic",
    "note",
    """Some SQL files in the folder are not migrations, so they were neither replayed nor checked.

    They are rollbacks, tests, seeds, schema dumps, files for other database systems, or files that the folder's
    migration tool would not run. A tool's ordinary down migrations are left out without a note.""",
    "name a file to have it checked too; if the tool is the wrong one, give --tool",
)
describe(
    "ambiguous-layout",
    "diagnostic",
    "note",
    """The folder can be read in more than one way.

    It has the marks of several migration tools, or several histories. The verdicts hold for the reading that the
    message gives.""",
    "name the tool with --tool, or give the folders one by one",
)
