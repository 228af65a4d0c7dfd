"""The `cfrl` command. Each subcommand is one call into the Python API."""

import argparse
import inspect
import shlex
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Any

import cfrl_lightning
from cfrl_lightning.cli import printing
from cfrl_lightning.core.errors import InputError
from cfrl_lightning.core.signals import Stopped

COMMANDS = {
    "fit": "Train an agent or an SCM, or resume a run",
    "validate": "Score a checkpoint",
    "inspect": "Say how a log was read",
    "collect": "Record a log from an environment",
    "whatif": "Say what other actions would have led to",
    "augment": "Write a log with counterfactuals added, for other libraries",
    "invariance": "Plot models' errors against a shift in an environment",
    "study": "Run a grid of arms and seeds",
    "report": "Turn a study's results into tables and figures",
    "export": "Write a policy as ONNX",
    "init": "Copy out the shipped configs",
}
_FUNCTIONS = {"augment": "augment_log"}  # `cfrl_lightning.augment` is a package.
_POSITIONAL = {"inspect": "source", "init": "folder", "study": "file", "report": "results"}


def main(argv: Sequence[str] | None = None) -> int:
    typed = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="cfrl", description="Offline RL from small logs, with counterfactuals.")
    parser.add_argument("--version", action="version", version=version("cfrl-lightning"))
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    command = parser.parse_args(typed[:1]).command
    try:
        (_run if command in ("fit", "validate") else _call)(command, typed[1:])
    except (InputError, OSError, argparse.ArgumentError) as error:
        print(f"cfrl {command}: {' '.join(str(error).split())}", file=sys.stderr)
        return 2
    except Stopped as stop:
        advice = f"resume with: cfrl fit --ckpt_path {shlex.quote(str(stop.checkpoint))}"
        print(f"cfrl {command}: stopped{f'; {advice}' if stop.checkpoint else ''}", file=sys.stderr)
        raise
    except KeyboardInterrupt:
        return 130
    return 0


def _run(command: str, typed: list[str]) -> None:
    from lightning.pytorch.utilities import rank_zero_only

    from cfrl_lightning.workflows.runs import launch

    run = launch(typed, scoring=command == "validate")
    if "--json" in typed:
        rank_zero_only(printing.show_json)(run.metrics)
        for remark in run.remarks:
            rank_zero_only(print)(remark, file=sys.stderr)
    else:
        rank_zero_only(printing.show_run)(run.metrics, run.folder, run.has_policy, run.remarks)


def _call(command: str, typed: list[str]) -> None:
    function = getattr(cfrl_lightning, _FUNCTIONS.get(command, command))
    parser = _parser(command, function)
    arguments = dict(parser.instantiate_classes(parser.parse_args(typed)).items(branches=True, nested=False))
    as_json = arguments.pop("json", False)
    result = function(**arguments)
    if isinstance(result, dict):
        (printing.show_json if as_json else printing.show_facts)(result)
    else:
        print(f"Wrote {result}")


def _parser(command: str, function: Callable[..., Any]) -> Any:
    """Flags from the function's signature and docstring, with plain switches for its booleans."""
    from docstring_parser import parse
    from jsonargparse import ArgumentParser

    parser = ArgumentParser(prog=f"cfrl {command}", description=COMMANDS[command], exit_on_error=False)
    parameters = inspect.signature(function).parameters
    helps = {parameter.arg_name: parameter.description for parameter in parse(function.__doc__ or "").params}
    switches = [name for name, parameter in parameters.items() if parameter.default is False]
    skipped: set[str | int] = set(switches)
    if name := _POSITIONAL.get(command):
        default = parameters[name].default
        optional: dict[str, Any] = {} if default is inspect.Parameter.empty else {"nargs": "?", "default": default}
        parser.add_argument(name, help=helps[name], **optional)
        skipped.add(name)
    elif "source" in parameters:  # From Python it can also be a DataFrame, which has no flag.
        required = parameters["source"].default is inspect.Parameter.empty
        parser.add_argument("--source", required=required, help=helps["source"])
        skipped.add("source")
    parser.add_function_arguments(function, skip=skipped, as_group=False)
    for name in switches:
        parser.add_argument(f"--{name}", action="store_true", help=helps[name])
    if command == "inspect":
        parser.add_argument("--json", action="store_true", help="Print JSON.")
    return parser
