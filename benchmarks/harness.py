"""Run a study's replications in parallel, with a progress bar, and resume a stopped run of the same code."""

import argparse
import json
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import as_completed
from hashlib import sha256
from importlib.metadata import distributions
from pathlib import Path
from statistics import median
from typing import Any, TypeAlias

import pandas as pd
from tqdm import tqdm

from surrogate_core.analysis.execution import WorkerPool

Row: TypeAlias = dict[str, Any]
RUNS = Path(__file__).parent / "runs"


def options(description: str | None, replications: int, parts: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--replications", type=int, default=replications)
    parser.add_argument("--workers", type=int)
    parser.add_argument(
        "--folder", type=Path, default=RUNS, help="finished replications, by the code that made them"
    )
    return parser.parse_args()


def code_digest(root: Path = Path(__file__).parents[1]) -> str:
    """Of all that a result depends on, so that a run never resumes from one of other code."""
    digest = sha256(repr(sorted((each.name, each.version) for each in distributions())).encode())
    for file in sorted([*root.glob("surrogate_core/**/*.py"), *root.glob("benchmarks/*.py")]):
        digest.update(file.relative_to(root).as_posix().encode() + file.read_bytes())
    return digest.hexdigest()[:16]


def replicate(
    name: str, run: Callable[..., list[Row]], cases: Iterable[Row], args: argparse.Namespace
) -> pd.DataFrame:
    """Call `run(**case)` for each case not yet on disk, and return the rows of all cases."""
    folder = args.folder / code_digest() / name
    folder.mkdir(parents=True, exist_ok=True)
    files = {folder / ("_".join(map(str, case.values())) + ".json"): case for case in cases}
    if missing := [file for file in files if not file.exists()]:
        with WorkerPool(args.workers) as pool:
            futures = {pool.submit(run, **files[file]): file for file in missing}
            done = len(files) - len(missing)
            for future in tqdm(as_completed(futures), name, len(files), initial=done, mininterval=1):
                file = futures[future]
                # Renaming is atomic, so an interrupted run leaves no half-written result.
                file.with_suffix(".part").write_text(json.dumps(future.result()))
                file.with_suffix(".part").replace(file)
    return pd.DataFrame([case | row for file, case in files.items() for row in json.loads(file.read_text())])


def keep_bytecode(folder: Path) -> None:
    """For processes started from now on. pip compiles what it installs, but other installers may not."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.setdefault("PYTHONPYCACHEPREFIX", str(folder / "bytecode"))


def spread(seconds: Sequence[float]) -> str:
    return f"{median(seconds):.2f} s ({min(seconds):.2f} to {max(seconds):.2f})"


def show(title: str, table: pd.DataFrame) -> None:
    """Print a Markdown table."""
    table = table.reset_index().map(lambda cell: f"{cell:.2f}" if isinstance(cell, float) else str(cell))
    rows = [list(map(str, table.columns)), ["---"] * table.shape[1], *table.to_numpy().tolist()]
    print(f"\n{title}\n", *(f"| {' | '.join(row)} |" for row in rows), sep="\n")
