"""From the catalog and a statement to the facts that rules read."""
