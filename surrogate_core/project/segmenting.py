"""Give a campaign the segments that its results are to be split by."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from surrogate_core.analysis.segments import covariate_segments
from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.choices import Choices
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.segments import Segments
from surrogate_core.inference.segments import segments_of
from surrogate_core.readers.files.pairs import open_file
from surrogate_core.readers.files.source import Source
from surrogate_core.readers.segments import read_segment_column
from surrogate_core.readers.subscriptions.columns import holds_subscriptions
from surrogate_core.readers.subscriptions.experiment import subscription_test
from surrogate_core.readers.table import Table, name_key


def with_segments(
    campaign: Campaign,
    columns: Sequence[str],
    source: Source | None = None,
    choices: Choices | None = None,
    export: Source | None = None,
    payments: Source | None = None,
) -> Campaign:
    """Columns that are no covariates are read from `source`: the experiment's table, or the group list.

    `export` holds the subscriptions that go with a group list.

    Parameters
    ----------
    campaign : Campaign
    columns : list of str
        The columns to split the results by.
    source, export, payments : DataFrame, path or Query, optional
    choices : Choices, optional
        Column roles, and answers to the reader's questions.

    Returns
    -------
    Campaign
    """
    said, file = choices or campaign.choices, "experiment" if campaign.enrolment is None else "assignments"
    known, experiment = {name_key(each.column): each for each in campaign.segments}, campaign.experiment

    @cache
    def opened() -> Table | None:
        if source is None:
            return None
        if experiment.subscribers is None:
            return open_file(file, source, said)
        paid = None if payments is None else open_file("payments", payments, said)
        if export is None or holds_subscriptions(table := open_file("assignments", source, said), said):
            table = open_file(file, source, said)
            return (
                subscription_test(table, None, said, paid).described
                if holds_subscriptions(table, said)
                else table
            )
        return subscription_test(open_file("orders", export, said), table, said, paid).described

    def segments(name: str) -> Segments:
        if found := known.get(name_key(name)) or covariate_segments(experiment, name):
            return found
        if not (table := opened()):
            raise InputError(f"{name!r} is no covariate, so it needs the file that has it.", "segment-by")
        with said.reading(file) as own:
            values, is_date = read_segment_column(table, name, campaign, own)
        return segments_of(table.require(name), values, is_date, experiment.treated)

    return replace(campaign, segments=tuple({each.column: each for each in map(segments, columns)}.values()))
