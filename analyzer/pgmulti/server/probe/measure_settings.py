"""Finds what makes a measurement of two servers unfair: assertions, and settings that differ."""

from collections.abc import Iterator

from pgmulti.server.verify.wal_reader import Connection

# Most text settings are paths and names, and some hold passwords, so only a few are read.
_SETTINGS = """
SELECT name, current_setting(name) FROM pg_settings
WHERE (vartype <> 'string' OR name IN ('default_table_access_method', 'shared_preload_libraries', 'server_encoding',
                                       'synchronous_standby_names', 'wal_consistency_checking'))
  AND name !~ '^(port|server_version_num|shared_memory_size.*|num_os_semaphores|unix_socket_.*|tcp_.*|ssl.*)$'
ORDER BY name
"""


def unfair_conditions(server: Connection, against: Connection) -> Iterator[str]:
    first, second = (dict(connection.execute(_SETTINGS).fetchall()) for connection in (server, against))
    for option, settings in (("--dsn", first), ("--against", second)):
        if settings.pop("debug_assertions") == "on":
            yield f"the server of {option} was built with assertions, so its times say little about a production build"
    differing = [
        f"{name} ({value}, {second[name]})" for name, value in first.items() if second.get(name, value) != value
    ]
    if differing:
        yield f"settings differ between --dsn and --against: {', '.join(differing)}"
