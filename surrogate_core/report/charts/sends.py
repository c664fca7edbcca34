"""Who is sent the offer, and what the sends promised and earned."""

from collections.abc import Sequence

import pandas as pd

from surrogate_core.policy.decision import Plan
from surrogate_core.project.sends import Send
from surrogate_core.report.charts import drawing
from surrogate_core.report.charts.drawing import Chart
from surrogate_core.report.headline import whose
from surrogate_core.report.sends import currency_of
from surrogate_core.report.style import GAIN, GREY, HIGHLIGHT, translucent

MOST_SENDS = 8


def recipients_chart(plan: Plan) -> Chart:
    today, labels = plan.today, plan.basis.offers
    sent, left_out = today.recipients, 0 if plan.allowed is None else int((~plan.allowed).sum())
    by_offer = {f"Get {label!r}": sent & (today.policy.offer == at) for at, label in enumerate(labels)}
    rows = [(name, int(own.sum()), GAIN) for name, own in (by_offer or {"Recipients": sent}).items()]
    others = {
        "Held out": int((today.target & ~sent).sum()),
        "Not on the list": int((~today.target & ~sent).sum()) - left_out,
        "Left out": left_out,
    }
    rows += [
        (name, count, HIGHLIGHT if name == "Held out" else GREY) for name, count in others.items() if count
    ]
    names, counts, colours = map(list, zip(*rows, strict=True))
    figure = drawing.rows_figure(names, "Customers").update_xaxes(range=[0, 1.3 * max(counts)], nticks=4)
    figure.add_bar(
        x=counts,
        y=[*range(len(rows))],
        orientation="h",
        width=0.6,
        text=[f"{count:,}" for count in counts],
        textposition="outside",
        marker_color=colours,
        **drawing.hover(names, counts),
    )
    title = "Who would get the offer today" if plan.on_hold else "Who gets the offer"
    sentence = f"This is the split of {whose(plan)}."
    sentence += " The held out are on the list but get nothing, for comparison." * bool(others["Held out"])
    return Chart(title, sentence, figure, pd.DataFrame({"Group": names, "Customers": counts}))


def sends_chart(sends: Sequence[Send]) -> Chart:
    """Return the latest sends' promised profit beside what they earned; without money, their recipients."""
    shown = sends[-MOST_SENDS:]
    priced = any(send.origin.promised is not None for send in shown)
    table = pd.DataFrame(
        {"Send": [send.day for send in sends], "Recipients": [send.recipients for send in sends]}
    )
    profit = f"Profit ({currency})" if (currency := currency_of(sends)) else "Profit"
    figure = drawing.rows_figure([send.day for send in shown], profit if priced else "Recipients")
    graded = {at: send.grade for at, send in enumerate(shown) if send.grade and send.grade.per_unit is None}
    sizes = [(send.origin.promised or 0) if priced else send.recipients for send in shown]
    figure.add_bar(
        x=sizes,
        y=[*range(len(shown))],
        orientation="h",
        width=0.7,
        name="Promised",
        marker_color=translucent(GREY, 0.35),
        **drawing.hover([send.day for send in shown], sizes),
    )
    sentence = (
        "The bars show what each send should earn." if priced else "No money was entered for these sends."
    )
    if priced:
        table["Promised"] = [send.origin.promised for send in sends]
    if priced and graded:
        earned = drawing.band_of(grade.earned for grade in graded.values())
        figure.update_layout(showlegend=True, margin_t=drawing.LEGEND_ROOM).add_scatter(
            x=earned.estimate.tolist(),
            y=[*graded],
            name="Earned",
            mode="markers",
            marker={
                "color": GAIN,
                "size": 11,
                "symbol": ["circle-open" if each.interim else "circle" for each in graded.values()],
            },
            error_x=drawing.whiskers(earned, GAIN),
            **drawing.hover([shown[at].day for at in graded], earned),
        )
        sentence += " A dot is what it earned against its holdout, with its 95% range."
        sentence += " An open dot is not final." * any(each.interim for each in graded.values())
        rows = [len(sends) - len(shown) + at for at in graded]
        table = table.join(pd.DataFrame(drawing.band_columns("Earned", earned), rows))
    return Chart("Promised and earned" if priced else "Recipients of each send", sentence, figure, table)
