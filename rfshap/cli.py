"""The command line. `docs/command-line.md` is its contract."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from rfshap import commands
from rfshap.analysis.settings import LEARNERS, MEASURES, PRESETS, SPLITS
from rfshap.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("-h", "--help", "--version")):
        arguments.insert(0, "serve")
    options = _parser().parse_args(_keep_negative_values(arguments))
    for stream in (sys.stdout, sys.stderr):  # A Windows console cannot show every tag name.
        getattr(stream, "reconfigure", lambda **_: None)(errors="backslashreplace")
    try:
        options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has seen enough. Python's last flush must not fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        print(f"rfshap: {commands.explain(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("rfshap: Stopped. Finished work is kept, and the same command resumes it.", file=sys.stderr)
        return 130
    return 0


def _keep_negative_values(arguments: list[str]) -> list[str]:
    """argparse would take -1e29 or -9999,0 for a flag."""
    joined: list[str] = []
    for argument in arguments:
        if joined[-1:] in (["--missing"], ["--limit"]) and not argument.startswith(("--m", "--j")):
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return joined


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any) -> None:
        print(f"rfshap {version('rfshap')}")
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rfshap", description="Which variables drive a plant's KPI, and how sure that is."
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    choices = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        # Abbreviated flags would stop working whenever a new flag shared their start.
        added = choices.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        added.set_defaults(run=getattr(commands, name))
        return added

    serve = command("serve", "start the dashboard (the default)")
    serve.add_argument("--address", default="127.0.0.1", metavar="A", help="0.0.0.0 opens it to the network")
    serve.add_argument("--port", type=int, metavar="N", help="default: 8501")
    serve.add_argument("--no-password", action="store_true", help="open it to the network without a password")
    _add_reading(command("inspect", "show how a file is read"))
    _add_analysis(command("analyze", "find what drives a target"))
    return parser


def _add_reading(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    add = parser.add_argument_group("reading and preparing").add_argument
    add("--missing", action="append", default=[], metavar="VALUE", help="a value that means no reading, such as -200")
    add("--sheet", metavar="NAME")
    add("--header-row", type=int, metavar="N", help="counted from 1; 0 for no header")
    add("--separator", metavar="S", help="one character, 'tab' or 'spaces'")
    add("--decimal", metavar="MARK", help="'.' or ','")
    add("--encoding", metavar="NAME")
    add("--date-order", choices=("dmy", "mdy", "ymd"))
    add("--recipe", metavar="FILE", help="a recipe saved on the Prepare page")
    add("--lab", metavar="FILE", help="lab results for the recipe to join")


def _add_analysis(parser: argparse.ArgumentParser) -> None:
    _add_reading(parser)
    add = parser.add_argument_group("the question").add_argument
    add("--target", required=True, metavar="COL")
    add("--predictor", action="append", metavar="COL", help="a name or wildcard; default: every usable column")
    add("--exclude", action="append", default=[], metavar="COL", help="a name or wildcard")
    add("--group", action="append", default=[], metavar="NAME=COL", help="make tags one player; repeat to add more")
    add("--fixed", action="append", default=[], metavar="COL", help="keep a predictor in every coalition")
    add("--limit", type=float, metavar="X", help="analyse whether the target is above this limit")
    add("--lag", action="append", default=[], metavar="auto|COL=LAG", help="dead time, in rows or like 30min")
    add("--max-lag", type=int, metavar="N", help="the longest lag that 'auto' tries, in rows")
    add = parser.add_argument_group("the method").add_argument
    add("--preset", choices=PRESETS, default="standard")
    for name in ("runs", "trees", "mtry"):
        add(f"--{name}", type=int, metavar="N")
    add("--min-leaf", type=int, default=5, metavar="N")
    add("--seed", type=int, default=0, metavar="N")
    add("--learner", choices=LEARNERS, default="forest")
    add("--split", choices=SPLITS)
    add("--split-by", metavar="COL", help="hold out whole groups, such as batches")
    add("--budget", type=int, metavar="N", help="coalitions per run")
    add("--max-rows", type=int, metavar="N", help="rows per tree")
    add("--measure", action="append", default=[], choices=MEASURES, metavar="KEY", help=f"one of {', '.join(MEASURES)}")
    add = parser.add_argument_group("running and output").add_argument
    add("--jobs", type=int, metavar="N", help="cores to use; default: all")
    add("--scheduler", metavar="ADDRESS", help="run on a Dask cluster")
    add("--report", metavar="OUT.html", help="write a self-contained report")
    add("--workbook", metavar="OUT.xlsx", help="write all tables")
