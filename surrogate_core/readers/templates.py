"""A few rows in the shape of each input, to download and fill in."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Template:
    file_name: str
    description: str
    text: str


TEMPLATES: dict[str, Template] = {
    "experiment": Template(
        "experiment.csv",
        "One row a customer: the arm, what was known before the campaign, and purchases in each period. "
        "Leave periods that have not happened yet blank.",
        "customer_id,treatment,first_order_value,channel,period_1,period_2,period_3\n"
        "00101,1,42.50,search,1,0,2\n"
        "00102,0,18.00,social,0,0,0\n"
        "00103,1,27.90,social,2,1,\n"
        "00104,0,64.00,search,1,0,\n",
    ),
    "score": Template(
        "experiment_with_score.csv",
        "The experiment with the score or yes/no rule that you use today, to compare with the list. "
        "Results can be split by any column, such as the tier.",
        "customer_id,treatment,current_rule,tier,period_1,period_2\n"
        "00101,1,0.82,gold,1,0\n"
        "00102,0,0.35,silver,0,0\n"
        "00103,1,,silver,2,1\n"
        "00104,0,0.67,gold,1,0\n",
    ),
    "history": Template(
        "history.csv",
        "Earlier, untreated customers with the same covariates, followed for the whole horizon.",
        "customer_id,first_order_value,channel,period_1,period_2,period_3,period_4,period_5,period_6\n"
        "00001,35.00,search,1,1,0,2,0,1\n"
        "00002,12.50,social,0,0,0,0,0,0\n"
        "00003,58.20,search,2,0,1,0,0,0\n",
    ),
    "customers": Template(
        "customers.csv",
        "Customers to be scored: an id and the experiment's covariates.",
        "customer_id,first_order_value,channel\n00201,31.00,search\n00202,22.40,social\n",
    ),
    "long": Template(
        "experiment_long.csv",
        "The experiment with one row for each customer and period.",
        "customer_id,treatment,channel,period,value\n"
        "00101,1,search,1,1\n"
        "00101,1,search,2,0\n"
        "00102,0,social,1,0\n"
        "00102,0,social,2,2\n",
    ),
    "subscriptions": Template(
        "subscriptions.csv",
        "One row a subscription, the cancelled ones too: start, cancel date and price. "
        "A billing system's export is read as it comes.",
        "customer_id,treatment,start_date,cancel_date,monthly_price,channel\n"
        "00101,1,2025-01-06,,19.00,search\n"
        "00102,0,2025-01-09,2025-03-02,9.00,social\n"
        "00103,1,2025-01-21,2025-06-30,9.00,social\n"
        "00104,0,2025-02-03,,19.00,search\n",
    ),
    "orders": Template(
        "orders.csv",
        "One row an order or line item, from well before the campaign until today. "
        "Order id, amount and status are optional.",
        "order_id,customer_id,order_date,amount,status\n"
        "5001,00101,2025-02-10 09:15,42.50,paid\n"
        "5002,00102,2025-02-18 17:40,18.00,paid\n"
        "5003,00101,2025-03-04 12:05,20.00,paid\n"
        "5003,00101,2025-03-04 12:05,7.90,paid\n"
        "5004,00102,2025-03-11 08:30,64.00,refunded\n"
        "5005,00101,2025-03-16 19:20,31.00,paid\n",
    ),
    "events": Template(
        "events.csv",
        "One row a visit, sign-in or other event, over the same span as the orders. "
        "They show an effect before orders do.",
        "customer_id,event_time,event_name\n"
        "00101,2025-02-10 09:02,visit\n"
        "00101,2025-03-04 11:48,visit\n"
        "00101,2025-03-04 11:57,add_to_cart\n"
        "00102,2025-03-05 20:31,visit\n"
        "00103,2025-03-16 18:10,visit\n",
    ),
    "assignments": Template(
        "assignments.csv",
        "Everyone in the campaign, buyers or not: the arm, the start date and any other covariates.",
        "customer_id,treatment,start_date,channel\n"
        "00101,1,2025-03-03,search\n"
        "00102,0,2025-03-03,social\n"
        "00103,0,2025-03-03,search\n",
    ),
}
