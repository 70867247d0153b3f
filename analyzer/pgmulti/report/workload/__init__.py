"""The output formats of `workload`."""
