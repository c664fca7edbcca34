"""What an analyst would write for an order log: `peer_orders.py orders.csv assignments.csv scores.csv`.

One DuckDB query gives each customer's traits and total, for the T-learner of `peer_lightgbm.py`.
"""

import sys

import duckdb

from benchmarks.peer_lightgbm import held_out_effects

QUERY = """
    WITH own AS (
        SELECT a.customer_id, treatment, amount, date_diff('day', start_date, order_date) AS day
        FROM read_csv($assignments) a
        LEFT JOIN read_csv($orders) o ON a.customer_id = o.customer_id AND status = 'paid'
    )
    SELECT customer_id, treatment,
           coalesce(sum(amount) FILTER (day >= 0 AND day < 84), 0) AS total,
           count(*) FILTER (day < 0) AS orders,
           count(*) FILTER (day < 0 AND day >= -84) AS recent_orders,
           sum(amount) FILTER (day < 0) AS revenue,
           avg(amount) FILTER (day < 0) AS basket,
           -max(day) FILTER (day < 0) AS recency,
           -min(day) FILTER (day < 0) AS tenure
    FROM own GROUP BY ALL
"""


def main(orders: str, assignments: str, target: str) -> None:
    table = duckdb.execute(QUERY, {"orders": orders, "assignments": assignments}).df()
    values = table.drop(columns=["customer_id", "treatment", "total"]).astype(float).to_numpy()
    effect = held_out_effects(values, table["treatment"].to_numpy(), table["total"].to_numpy())
    table[["customer_id"]].assign(effect=effect).to_csv(target, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
