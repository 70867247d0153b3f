"""Turns files into statements with their locations: encodings, psql syntax, placeholders and folder layouts."""
