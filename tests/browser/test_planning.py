import pandas as pd

from surrogate_core.simulation.samples import cdnow_orders


def test_a_test_is_planned_from_orders_and_its_groups_are_drawn(visit, tmp_path):
    orders, file = cdnow_orders().query("customer_id < '04001'"), tmp_path / "orders.csv"
    orders.query("order_date < '1998-01-01'").to_csv(file, index=False)
    visitor = visit("plan")
    visitor.upload("Orders", file)
    visitor.type("Lift, %", 20)
    visitor.press("Plan the test")
    visitor.sees("all 4,000 customers for 12 weeks is too small to find a lift of 20% in purchases")
    visitor.sees("There are only 4,000 customers")
    visitor.type("Share sent the offer, %", 65)
    visitor.type("Cost per recipient", 2)
    assert visitor.figure("The test costs").inner_text() == "5,200"
    assert visitor.clipped() == []

    visitor.go("Data")
    visitor.go("Plan a test")
    visitor.sees("2,600 get the offer and 1,400 are left alone")
    groups = pd.read_csv(visitor.download("Download the group list", tmp_path))
    assert (len(groups), groups["treatment"].sum(), set(groups["propensity"])) == (4000, 2600, {0.65})
