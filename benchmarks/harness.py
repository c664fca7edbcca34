"""Run a study's replications in parallel, with a progress bar, and resume where an earlier run stopped."""

import argparse
import json
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import as_completed
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
from tqdm import tqdm

from surrogate_core.pipeline.execution import WorkerPool

Row: TypeAlias = dict[str, Any]
RUNS = Path(__file__).parent / "runs"


def options(description: str | None, replications: int, parts: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--replications", type=int, default=replications)
    parser.add_argument("--workers", type=int)
    parser.add_argument(
        "--folder", type=Path, default=RUNS, help="finished replications; empty it to start anew"
    )
    return parser.parse_args()


def replicate(
    name: str, run: Callable[..., list[Row]], cases: Iterable[Row], args: argparse.Namespace
) -> pd.DataFrame:
    """Call `run(**case)` for each case not yet on disk, and return the rows of all cases."""
    folder = args.folder / name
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


def show(title: str, table: pd.DataFrame) -> None:
    """Print a Markdown table."""
    table = table.reset_index().map(lambda cell: f"{cell:.2f}" if isinstance(cell, float) else str(cell))
    rows = [list(map(str, table.columns)), ["---"] * table.shape[1], *table.to_numpy().tolist()]
    print(f"\n{title}\n", *(f"| {' | '.join(row)} |" for row in rows), sep="\n")
