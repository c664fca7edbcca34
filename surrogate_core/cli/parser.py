"""The parser of every command: a short `--help` with an example, and `--help-all`."""

import argparse
from textwrap import indent
from types import ModuleType
from typing import Any, NoReturn

from surrogate_core.readers.files.address import without_passwords


class Parser(argparse.ArgumentParser):
    example = ""

    def error(self, message: str) -> NoReturn:
        """It quotes what it does not understand, which may be a database's URL."""
        super().error(without_passwords(message))

    def take_options(self, command: ModuleType) -> None:
        """Add a command's options. `--help` shows those that its `COMMON` names, or without one, all."""
        self.usage = "%(prog)s [OPTION ...]    (--help shows the usual options)"
        self.example, self.common = command.EXAMPLE, getattr(command, "COMMON", "").split()
        self.add_argument("-h", "--help", action=_ShortHelp, nargs=0, help="show the usual options")
        self.add_argument("--help-all", action="help", help="show every option")
        command.add_options(self)
        self.set_defaults(run=command.run)

    def format_help(self) -> str:
        self.usage = self.usage and "%(prog)s [OPTION ...]"
        return super().format_help() + f"\nexample:\n{indent(self.example, '  ')}\n" * bool(self.example)


class _ShortHelp(argparse.Action):
    def __call__(self, parser: Any, *_: object, **__: object) -> None:
        for action in parser._actions if parser.common else ():
            if action.option_strings[0].lstrip("-") not in ("h", "help-all", *parser.common):
                action.help = argparse.SUPPRESS
        parser.print_help()
        parser.exit()
