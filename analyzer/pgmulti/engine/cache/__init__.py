"""Checkpoints on disk, so that a run replays only the end of a history. They are disposable, and no stored format."""
