"""The table of `probe --measure`, as text, Markdown and JSON."""

from collections.abc import Iterator
from statistics import median

from pgmulti.engine.measure_results import MeasuredCase, Measurement, Ratio, Samples
from pgmulti.report import markdown
from pgmulti.report.grid import Grid, aligned
from pgmulti.report.json_format import Json
from pgmulti.report.terminal import Paint, plural, printable

_TITLE = "WAL and time"
_BATCHED_ON = {(True, True): "both", (True, False): "first", (False, True): "second", (False, False): "neither"}


def _ratio(ratio: Ratio | None) -> str:
    if ratio is None:
        return "-"
    middle, lowest, highest = (f"{value:.2f}" for value in ratio)
    return middle if lowest == highest else f"{middle} ({lowest} to {highest})"


def _bytes_per_row(samples: Samples, rows: int) -> float | None:
    return round(median(samples.wal_bytes) / rows, 1) if samples.wal_bytes else None


def _row(case: MeasuredCase) -> list[str]:
    wal = (str(_bytes_per_row(samples, case.rows) or "-") for samples in (case.server, case.against))
    return [
        case.operation,
        str(case.columns),
        f"{case.rows:,}",
        _BATCHED_ON[case.server.is_batched, case.against.is_batched],
        " / ".join(wal),
        _ratio(case.wal_ratio),
        _ratio(case.time_ratio),
    ]


def _grid(measurement: Measurement) -> Grid:
    header = ["operation", "columns", "rows", "batched on", "WAL bytes a row", "WAL ratio", "time ratio"]
    return Grid(header, list(map(_row, measurement.cases)), (1, 2, 4))


def _legend(measurement: Measurement) -> Iterator[str]:
    yield (
        f"Each ratio is the first server ({measurement.server_version}) over the second"
        f" ({measurement.against_version}), so below 1 the first is cheaper."
    )
    yield f"It is the median of {plural(measurement.rounds, 'pair')} of runs, with the lowest and the highest."
    yield "Tables have int columns and no index. WAL is the rows' own, without page images; time omits the commit."
    if measurement.never_batched:
        yield f"Left out, since neither server batches them: {', '.join(measurement.never_batched)}."


def render_text(measurement: Measurement, paint: Paint) -> Iterator[str]:
    yield from aligned(_grid(measurement), paint)
    yield ""
    yield from map(printable, _legend(measurement))
    for warning in measurement.warnings:
        yield f"{paint('warning', 'warning')}: {printable(warning)}"


def render_markdown(measurement: Measurement) -> Iterator[str]:
    yield from markdown.table(_TITLE, _grid(measurement))
    yield ""
    yield from map(markdown.prose, _legend(measurement))
    for warning in measurement.warnings:
        yield from ("", f"**Warning:** {markdown.prose(warning)}")


def _samples_json(samples: Samples, rows: int) -> Json:
    return {
        "batched": samples.is_batched,
        "wal_bytes_per_row": _bytes_per_row(samples, rows),
        "wal_bytes": list(samples.wal_bytes),
        "seconds": list(samples.seconds),
    }


def _case_json(case: MeasuredCase) -> Json:
    return {
        "operation": case.operation,
        "columns": case.columns,
        "rows": case.rows,
        "wal_ratio": case.wal_ratio and case.wal_ratio._asdict(),
        "time_ratio": case.time_ratio and case.time_ratio._asdict(),
        "server": _samples_json(case.server, case.rows),
        "against": _samples_json(case.against, case.rows),
    }


def measurement_json(measurement: Measurement) -> Json:
    return {
        "server_version": measurement.server_version,
        "against_version": measurement.against_version,
        "rounds": measurement.rounds,
        "cases": list(map(_case_json, measurement.cases)),
        "never_batched": list(measurement.never_batched),
        "warnings": list(measurement.warnings),
    }
