"""Random schemas, histories and writes, each run through pgmulti and on a real server."""
