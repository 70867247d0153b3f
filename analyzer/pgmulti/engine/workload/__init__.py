"""`workload`: the writes that a running database has counted, ranked by what batching would save."""
