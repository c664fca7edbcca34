"""Damage a saved project in one place, and use whatever still opens."""

import io
import json
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from surrogate_core.domain.errors import InputError
from surrogate_core.project.formats.archive import open_project
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.report.reading import statements
from surrogate_core.report.report import render_report
from surrogate_core.report.summary import summary_json

VALUES = [
    None,
    0,
    -1,
    1,
    10**6,
    10**30,
    0.5,
    -1e308,
    "",
    "x",
    "\ud800",
    True,
    [],
    {},
    {"$float": "nan"},
    {"$float": "inf"},
]


def mutated(data, rng):
    """The damaged file, and what was done to it."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    if rng.random() < 0.6:
        name = "project.json"
        members[name], change = _manifest(members[name], rng)
    else:
        name = rng.choice([name for name in members if name.endswith(".parquet")])
        members[name], change = _table(members[name], rng)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for each, content in members.items():
            archive.writestr(each, content)
    return buffer.getvalue(), f"{name}: {change}"


def use(data):
    """Whether the file could be used. Anything but InputError escapes."""
    try:
        project = open_project(NamedBytes("project.zip", data))
        statements(project.campaign, project.description)
        project.audience()
        summary_json(project).encode()
        render_report(project).encode()
    except InputError:
        return False
    return True


def _places(node, path=""):
    for key, part in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key, f"{path}/{key}"
        if isinstance(part, dict | list):
            yield from _places(part, f"{path}/{key}")


def _manifest(text, rng):
    manifest = json.loads(text)
    places = list(_places(manifest))
    # Findings are most of the file, and the least of its structure.
    holder, key, path = rng.choices(places, [0.05 if "/findings/" in place[2] else 1 for place in places])[0]
    kind = rng.random()
    if kind < 0.2:
        del holder[key]
        return json.dumps(manifest), f"{path} removed"
    alike = [other[at] for other, at, _ in places if type(other[at]) is type(holder[key])]
    holder[key] = json.loads(json.dumps(rng.choice(alike if kind < 0.5 else VALUES)))
    return json.dumps(manifest), f"{path} = {holder[key]!r:.80}"


def _table(data, rng):
    table = pq.read_table(pa.BufferReader(data))
    place, kind = rng.randrange(table.num_columns), rng.choice(["cut", "one", "all", "drop", "name"])
    name, value = (
        table.column_names[place],
        rng.choice([None, 0, -1, 10**9, np.nan, np.inf, 1e300, "x", True]),
    )
    if kind == "cut":
        table = table[: rng.choice([0, 1, len(table) - 1])]
    elif kind == "drop":
        table = table.remove_column(place)
    elif kind == "name":
        table = table.set_column(place, rng.choice(["other", table.column_names[0]]), table[place])
    else:
        try:
            cells = pa.array(
                [value, *table[place].to_pylist()[1:]] if kind == "one" else [value] * len(table)
            )
        except pa.ArrowException:
            cells = pa.array([value] * len(table))
        table = table.set_column(place, name, cells)
    pq.write_table(table, sink := io.BytesIO(), compression="none", use_dictionary=False)
    return sink.getvalue(), f"{kind} {name} {value!r}"
