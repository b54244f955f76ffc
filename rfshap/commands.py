"""What each command does. Imports are local, so that a command loads only what it needs."""

import json
import os
import sys
from argparse import Namespace
from collections import defaultdict
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rfshap.analysis.settings import Settings
from rfshap.errors import InputError

if TYPE_CHECKING:
    from rfshap.analysis.result import Result
    from rfshap.data.table import Table


def explain(error: Exception) -> str:
    if isinstance(error, OSError):
        where = f" '{error.filename}'" if error.filename else " a file"
        return (
            f"Cannot write{where}: {error.strerror or error}. Check the folder and its free space. "
            "Finished work is kept."
        )
    return str(error)


def serve(options: Namespace) -> None:
    from rfshap.server.launch import launch

    launch(options.address, options.port, options.no_password)


def inspect(options: Namespace) -> None:
    from rfshap.data.preparing import Recipe, find_problems, prepare
    from rfshap.data.profile import profile

    table, lab = _read(options)
    table = prepare(table, Recipe.load(options.recipe) if options.recipe else Recipe(), lab).table
    columns = profile(table).drop(columns="histogram")
    warnings = [*table.warnings, *(finding.message for finding in find_problems(table))]
    times = table.frame[table.time] if table.time and table.kind(table.time) == "time" else None
    start, end = (None, None) if times is None else (times.min().isoformat(), times.max().isoformat())
    _tell(table.notes, warnings)
    if options.json:
        about = {"rows": len(table.frame), "start": start, "end": end, "warnings": warnings, "notes": table.notes}
        _print_json(about | {"columns": columns.to_dict("records")})
    else:
        print(f"{len(table.frame):,} rows" + (f", from {start} to {end}" if start else ""))
        print(columns.set_index("name").rename_axis(None).to_string(na_rep="", float_format="{:.6g}".format))


def analyze(options: Namespace) -> None:
    settings = _settings(options)
    for path in filter(None, (options.report, options.workbook)):
        if Path(path).is_dir() or not os.access(Path(path).resolve().parent, os.W_OK):
            raise InputError(f"'{path}' cannot be written. Name a file in a folder that exists.")
        if Path(path).exists() and any(
            Path(path).samefile(p) for p in (options.file, options.lab) if p and Path(p).exists()
        ):
            raise InputError(f"Writing '{path}' would overwrite the data. Choose another name.")
    table, lab = _read(options)
    result = _run(options, settings, table, lab)
    _tell(result.notes, result.warnings)
    if options.report:
        from rfshap.reports.html import html_report

        Path(options.report).write_text(html_report(result, Path(options.file).name), encoding="utf-8")
    if options.workbook:
        from rfshap.reports.workbook import workbook

        Path(options.workbook).write_bytes(workbook(result))
    if options.json:
        _print_json(result.to_dict())
    else:
        _print_result(result)


def _run(options: Namespace, settings: Settings, table: "Table", lab: "Table | None") -> "Result":
    from tqdm import tqdm

    from rfshap.analysis import api
    from rfshap.jobs.workspace import Workspace

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"
    interval = 0.2 if sys.stderr.isatty() else 5
    with tqdm(total=1.0, bar_format=layout, leave=False, delay=0.5, mininterval=interval, miniters=0) as bar:

        def show(fraction: float, stage: str) -> None:
            bar.set_description_str(stage, refresh=False)
            bar.update(fraction - bar.n)

        return api.analyze(
            table,
            options.target,
            options.predictor,
            exclude=options.exclude,
            settings=settings,
            recipe=options.recipe,
            lab=lab,
            cache=Workspace.open().cache,
            jobs=options.jobs,
            scheduler=options.scheduler,
            progress=show,
        )


def _read(options: Namespace) -> tuple["Table", "Table | None"]:
    from rfshap.data.reading import ReadOptions, read_file, read_table

    reading = ReadOptions(**{field.name: getattr(options, field.name) for field in fields(ReadOptions)})
    lab = read_table(options.lab, missing=options.missing, date_order=options.date_order) if options.lab else None
    return read_file(options.file, reading).table, lab


def _settings(options: Namespace) -> Settings:
    given = {field.name: getattr(options, field.name) for field in fields(Settings) if hasattr(options, field.name)}
    lags, groups = defaultdict(list), defaultdict(list)
    for text in options.lag:
        tag, sign, lag = text.rpartition("=")
        if sign:
            lags[tag].append(lag)
        elif text != "auto":
            raise InputError(f"--lag cannot be '{text}'. Give 'auto', or a tag and its lag, like 'Reflux=30min'.")
    for text in options.group:
        name, sign, pattern = text.partition("=")
        groups[name].append(pattern if sign else name)
    given.update(lag="auto" if "auto" in options.lag else None, lags=dict(lags), groups=dict(groups))
    return Settings(**given, measures=options.measure)


def _tell(notes: Any, warnings: Any) -> None:
    for line in (*notes, *(f"Warning: {warning}" for warning in warnings)):
        print(line, file=sys.stderr)


def _print_json(content: Any) -> None:
    from rfshap.storage import strict_json

    print(json.dumps(strict_json(content), allow_nan=False))


def _print_result(result: "Result") -> None:
    from rfshap.analysis.sentences import sentences
    from rfshap.analysis.summary import headline, trust_notes
    from rfshap.reports.tables import measure_table

    others = measure_table(result).iloc[:, 1:4].set_axis(["linear", "permutation", "Gini"], axis=1)
    table = result.table().drop(columns="reason").join(others).rename_axis(None)
    table["verdict"] = table.pop("verdict")
    print(headline(result), table.to_string(float_format="{:.3f}".format, na_rep=""), sep="\n\n")
    if lines := [*(sentence.text for sentence in sentences(result)), *trust_notes(result)]:
        print("", *lines, sep="\n")
