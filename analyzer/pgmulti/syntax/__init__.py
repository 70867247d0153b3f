"""libpg_query to small frozen nodes. No other layer sees a raw parse tree."""
