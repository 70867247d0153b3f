"""An interpreter for DO blocks and routines, which finds the SQL that they would run without running any."""

from pgmulti.replay.routines.calls import Routines

__all__ = ["Routines"]
