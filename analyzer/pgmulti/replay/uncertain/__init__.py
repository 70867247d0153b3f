"""What SQL that may not have run, or could not be read, does to the catalog."""
