"""What a trigger does to an inserted row, and the SQL that could take its place."""
