"""Bytes to statements with their places: encodings, psql syntax, placeholders, folder layouts."""
