"""The `surrogate` command."""

import argparse
import atexit
import gc
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from surrogate_core.cli.parser import Parser
from surrogate_core.cli.questions import question_text
from surrogate_core.domain.errors import (
    OUT_OF_MEMORY,
    AmbiguityError,
    InputError,
    SurrogateError,
    lacks_memory,
)
from surrogate_core.domain.version import VERSION

COMMANDS = ("app", "simulate", "plan", "analyze", "score", "audit")
BAD_INPUT = 2
INTERRUPTED = 130
# New objects between collections. At Python's 700, imports set off many that find nothing.
COLLECT_AFTER = 50_000


def main(argv: Sequence[str] | None = None) -> int:
    from surrogate_core.cli.terminal import answer_first, say

    if own_process := argv is None:
        gc.set_threshold(COLLECT_AFTER)
        # Or Python would search every library's objects for cycles on its way out.
        atexit.register(gc.freeze)
    # As an exception, it stops the workers and removes unfinished files on its way out.
    earlier = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        words = sys.argv[1:] if argv is None else argv
        args = _parser(words).parse_args(words, argparse.Namespace(own_process=own_process))
        with answer_first(getattr(args, "details", False)):
            args.run(args)
    except KeyboardInterrupt:
        say("surrogate: interrupted", sys.stderr)
        return INTERRUPTED
    except Exception as error:
        if lacks_memory(error):
            say(f"surrogate: error: {OUT_OF_MEMORY} --workers 1 needs least.", sys.stderr)
        elif isinstance(error, SurrogateError):
            say(f"surrogate: error: {_in_options(error)}", sys.stderr)
        else:
            raise
        return BAD_INPUT
    finally:
        signal.signal(signal.SIGTERM, earlier)
    return 0


def _in_options(error: SurrogateError) -> str:
    if isinstance(error, AmbiguityError):
        return question_text(error)
    if isinstance(error, InputError) and error.options:
        return f"{error.message} See {', '.join(f'--{option}' for option in error.options)}."
    return str(error)


def _parser(words: Sequence[str] = ()) -> Parser:
    """With only the command that the words begin with, if any: each one's imports take time."""
    parser = Parser(
        prog="surrogate",
        description="Find out whom to send an offer to, so that long-term profit rises.",
        epilog="surrogate COMMAND --help shows a command's usual options, and an example.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in [name for name in words[:1] if name in COMMANDS] or COMMANDS:
        module = import_module(f"{__name__}.{name}")
        commands.add_parser(
            name, help=module.__doc__, description=module.__doc__, allow_abbrev=False, add_help=False
        ).take_options(module)
    return parser
