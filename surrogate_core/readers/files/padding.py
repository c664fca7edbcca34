"""The cells of a workbook that show leading zeros, as ids and postcodes do. Calamine gives no formats."""

import posixpath
import re
from xml.etree.ElementTree import fromstring
from xml.parsers.expat import ParserCreate
from zipfile import ZipFile


def padded_cells(archive: ZipFile, sheet: str) -> list[tuple[int, int, int]]:
    """The row and column, from 0, and the digits shown, of each cell with a format such as 00000."""
    book = _linked(archive, "")["officeDocument"]
    parts, sheets = _linked(archive, book), fromstring(archive.read(book))
    if "styles" not in parts or not (digits := _digits_by_style(archive.read(parts["styles"]))):
        return []
    entry = next(each for each in sheets.iterfind("{*}sheets/{*}sheet") if each.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    found: list[tuple[int, int, int]] = []
    row, letters, beyond = 0, "", 0

    def begin(tag: str, attributes: dict[str, str]) -> None:
        # A row or a cell that does not state its place follows the one before.
        nonlocal row, letters, beyond
        if tag == "v":
            return
        if tag == "c" or tag.endswith(":c"):
            letters, beyond = (attributes["r"], 0) if "r" in attributes else (letters, beyond + 1)
            if attributes.get("s") in digits:
                found.append((row - 1, _column_number(letters) + beyond - 1, digits[attributes["s"]]))
        elif tag == "row" or tag.endswith(":row"):
            row, letters, beyond = int(attributes.get("r", row + 1)), "", 0

    parser = ParserCreate()
    parser.StartElementHandler = begin
    with archive.open(parts[link]) as stream:
        parser.ParseFile(stream)
    return found


def _linked(archive: ZipFile, part: str) -> dict[str, str]:
    """The paths of the parts that this one links to, by the link's id and by its kind."""
    folder, name = posixpath.split(part)
    return {
        key: posixpath.normpath(posixpath.join("/", folder, link.attrib["Target"])).lstrip("/")
        for link in fromstring(archive.read(posixpath.join(folder, "_rels", f"{name}.rels")))
        for key in (link.attrib["Id"], posixpath.basename(link.attrib["Type"]))
    }


def _digits_by_style(styles: bytes) -> dict[str, int]:
    root = fromstring(styles)
    digits = {
        each.get("numFmtId"): len(code)
        for each in root.iterfind("{*}numFmts/{*}numFmt")
        if re.fullmatch("00+", code := each.get("formatCode", ""))
    }
    formats = (each.get("numFmtId") for each in root.iterfind("{*}cellXfs/{*}xf"))
    return {str(style): digits[each] for style, each in enumerate(formats) if each in digits}


def _column_number(place: str) -> int:
    """28 for AB7."""
    letters = place.rstrip("0123456789").upper()
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters)))
