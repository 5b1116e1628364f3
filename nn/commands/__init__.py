"""The `buthow` command. It lives here because its sub-commands come from both packages.

homework, handout   `buthow homework`, and the page from which each student opens their sheet
class_record        what that leaves for marking
attempts, mark      reading the students' answers, and `buthow mark`

`buthow review` is in `autograd/checks/grader`. To add a sub-command, list its module in COMMANDS.
"""

from __future__ import annotations

import argparse
import io
import sys

from autograd.checks.grader import command as review
from nn.commands import homework, mark

# Each module has a docstring for its help, `add_arguments(parser)`, and `run(options)` for an exit status.
COMMANDS = {"homework": homework, "mark": mark, "review": review}


def main(arguments: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    parser = argparse.ArgumentParser(prog="buthow", description="Tools for teaching backpropagation.")
    choices = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        text = module.__doc__ or ""
        module.add_arguments(choices.add_parser(name, help=text.partition("\n")[0], description=text))
    options = parser.parse_args(arguments)
    try:
        return int(COMMANDS[options.command].run(options))
    except (ValueError, OSError) as error:
        choices.choices[options.command].error(str(error))
    except KeyboardInterrupt:
        return 130
