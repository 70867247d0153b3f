"""Following DO blocks and called routines, without running them: what is not known stays a placeholder."""

from pgmulti.replay.routines.calls import Routines

__all__ = ["Routines"]
