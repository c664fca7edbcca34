"""The exports that are known by their header. A new one is one entry here and one whole-header test."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from surrogate_core.readers.table import Table, name_key

Names = tuple[str, ...]


@dataclass(frozen=True)
class Export:
    name: str
    marks: Names = ()
    """Columns that few other files have. Any `marks_needed` of them tell the export."""
    marks_needed: int = 2
    required: Names = ()
    columns: Mapping[str, Names] = field(default_factory=dict)
    """For each role of `OrderColumns`, its names in order of preference. Other roles take the usual names."""
    converted: Mapping[str, Names] = field(default_factory=dict)
    """The columns that take over when sales are in several currencies."""
    other_amounts: Names = ()
    """Where the amount stands on rows that leave the amount column blank or zero."""
    statuses: Mapping[str, Names] = field(default_factory=dict)
    """Statuses that mean `paid`, `unpaid` or `refunded` here, beyond the words that always do."""
    sales: str = "status"
    """What tells a sale from other rows: its `status`, its `event` name, or having an `amount`."""
    amount_per: str = "order"
    after_discount: bool | None = None
    """Whether its amounts are what was paid. Unknown where each site decides what to send."""
    list_prices: Names = ()
    """Other columns that a user may name as the amount, and that are before the discount."""
    cents: bool = False
    zone: str | None = None
    """Of times that state none."""
    guest: str | None = None
    """The customer id that all guests share."""


def _names(text: str) -> Names:
    return tuple(name.strip() for name in text.split(","))


def _lists(**texts: str) -> dict[str, Names]:
    return {key: _names(text) if text else () for key, text in texts.items()}


def _ecommerce(*names: str) -> str:
    """GA4 nests these fields, and a query may flatten them in any of these ways."""
    return ", ".join(prefix + name for name in names for prefix in ("", "ecommerce.", "ecommerce_"))


UNKNOWN = Export("")
EXPORTS = (
    Export(
        "Shopify orders",
        _names("Financial Status, Lineitem name, Lineitem quantity, Lineitem price, Lineitem sku"),
        marks_needed=1,
        required=("Name",),
        columns=_lists(
            id="Order ID, Order Number, Name",
            time="Created at",
            amount="Total, Subtotal",
            tax="Taxes",
            shipping="Shipping",
            status="Financial Status",
            parent="",
            discount="Discount Amount",
            code="Discount Code",
        ),
        after_discount=True,
        list_prices=("Lineitem price",),
        statuses=_lists(paid="authorized, partially paid", unpaid="pending, due"),
    ),
    Export(
        "Square transactions",
        _names(
            "Time Zone, Gross Sales, Net Sales, Total Collected, Partial Refunds, Gift Card Sales, "
            "PAN Suffix, Dining Option, Price Point Name"
        ),
        required=("Date", "Time"),
        columns=_lists(
            customer="Customer ID, Customer Reference ID",
            time="Date",
            id="Transaction ID, Payment ID",
            parent="Payment ID",
            amount="Net Sales, Total Collected",
            status="Transaction Status",
            discount="Discounts",
        ),
        after_discount=True,
        list_prices=("Gross Sales",),
        other_amounts=("Partial Refunds",),
        statuses=_lists(paid="partially paid"),
        amount_per="line",
    ),
    Export(
        "Stripe payments",
        _names(
            "Created date (UTC), Created (UTC), Amount Refunded, Converted Amount, Converted Currency, "
            "Converted Amount Refunded, Seller Message, Statement Descriptor, Taxes On Fee, PaymentIntent ID"
        ),
        # `Tax` is the tax on Stripe's fee.
        columns=_lists(
            id="id", time="Created date (UTC), Created (UTC)", amount="Amount", tax="", shipping="", parent=""
        ),
        after_discount=True,
        converted=_lists(
            amount="Converted Amount", refunded="Converted Amount Refunded", currency="Converted Currency"
        ),
        statuses=_lists(unpaid="pending"),
    ),
    Export(
        "Stripe API charges",
        _names("livemode, amount_captured, balance_transaction, failure_code, payment_intent, receipt_url"),
        required=("amount", "created"),
        columns=_lists(
            id="id", time="created", amount="amount_captured, amount", refunded="amount_refunded", parent=""
        ),
        statuses=_lists(unpaid="pending"),
        after_discount=True,
        cents=True,
        zone="UTC",
    ),
    Export(
        "Stripe invoices",
        _names(
            "Amount Due, Date (UTC), Due Date (UTC), Paid At (UTC), Marked Uncollectible At (UTC), "
            "Voided At (UTC), Finalized At (UTC), Forgiven, Starting Balance"
        ),
        columns=_lists(
            id="id, Number",
            time="Date (UTC), Created (UTC), Finalized At (UTC)",
            amount="Total, Amount Paid, Amount Due",
            status="Status, Paid",
            parent="",
        ),
        after_discount=True,
        list_prices=("Subtotal",),
        statuses=_lists(unpaid="open, past due"),
    ),
    Export(
        "WooCommerce orders",
        _names(
            "order_total, order_currency, order_subtotal, order_key, shipping_total, shipping_tax_total, "
            "cart_discount, billing_email, payment_method_title, customer_user, date_created_gmt, "
            "Email (Billing), Order Total Amount, Order Subtotal Amount, Order Shipping Amount"
        ),
        columns=_lists(
            customer="customer_email, billing_email, Email (Billing), customer_id, customer_user",
            id="order_id, order_number, id",
            time="order_date, date_created, date_created_gmt",
            amount="order_total, Order Total Amount, total_amount, total",
            tax="tax_total, Order Total Tax Amount, order_tax",
            shipping="shipping_total, Order Shipping Amount, order_shipping",
            subtotal="order_subtotal, Order Subtotal Amount",
            refunded="Order Refund Amount, refunded_total, refund_total",
            discount="discount_total, cart_discount, order_discount, Cart Discount Amount",
            code="coupon_items, coupons, Coupon Code",
        ),
        after_discount=True,
        list_prices=_names("order_subtotal, Order Subtotal Amount"),
        statuses=_lists(unpaid="pending, on hold, trash"),
        guest="0",
    ),
    Export(
        "Magento orders",
        _names(
            "Purchase Point, Grand Total (Base), Grand Total (Purchased), Bill-to Name, Ship-to Name, "
            "Shipping and Handling, Total Refunded, Purchased On, G.T. (Base), G.T. (Purchased), "
            "increment_id, base_grand_total"
        ),
        columns=_lists(
            id="increment_id, ID, Order #",
            time="Purchase Date, Purchased On",
            amount="Grand Total (Base), G.T. (Base), grand_total, Grand Total (Purchased)",
            shipping="Shipping and Handling",
            refunded="Total Refunded",
            discount="discount_amount",
        ),
        after_discount=True,
        list_prices=("Subtotal",),
        statuses=_lists(
            refunded="closed",
            unpaid="pending, pending paypal, on hold, holded, payment review, suspected fraud, fraud",
        ),
    ),
    Export(
        "Easy Digital Downloads orders",
        _names("Products (Verbose), Products (Raw), Purchase Key, Mode (Live|Test), payment_key"),
        marks_needed=1,
        columns=_lists(id="Order ID, Payment ID, id", time="Date, date_created", amount="Amount, total"),
        after_discount=True,
        statuses=_lists(
            paid="publish, renewal, edd subscription, revoked",
            unpaid="pending, processing, preapproved, on hold, trash",
        ),
    ),
    Export(
        "Amazon orders",
        _names("amazon-order-id, merchant-order-id, payments-date, ship-service-level, fulfillment-channel"),
        marks_needed=1,
        required=("purchase-date", "item-price"),
        # `item-price` is the line's total, not a unit's price.
        columns=_lists(
            id="amazon-order-id, order-id", time="purchase-date", amount="item-price", quantity="", parent=""
        ),
        statuses=_lists(paid="unshipped, shipping", unpaid="pending"),
        amount_per="line",
    ),
    Export(
        "PayPal activity",
        _names("From Email Address, To Email Address, Reference Txn ID, Balance Impact"),
        required=("Gross", "Transaction ID"),
        columns=_lists(
            customer="From Email Address",
            time="Date",
            id="Transaction ID",
            parent="Reference Txn ID",
            amount="Gross",
            tax="Sales Tax",
            shipping="Shipping and Handling Amount",
        ),
        statuses=_lists(unpaid="pending"),
    ),
    Export(
        "GA4 events",
        _names("user_pseudo_id, event_timestamp, event_value_in_usd, event_bundle_sequence_id, stream_id"),
        required=("event_name",),
        columns=_lists(
            customer="user_pseudo_id, user_id",
            time="event_timestamp, event_date",
            id=_ecommerce("transaction_id"),
            amount=_ecommerce("purchase_revenue", "purchase_revenue_in_usd") + ", event_value_in_usd",
            status="event_name",
            tax="",
            shipping="",
        ),
        converted=_lists(amount=_ecommerce("purchase_revenue_in_usd") + ", event_value_in_usd", currency=""),
        other_amounts=_names(_ecommerce("refund_value", "refund_value_in_usd") + ", event_value_in_usd"),
        statuses=_lists(
            paid="in app purchase, ecommerce purchase, app store subscription renew, "
            "app store subscription convert"
        ),
        sales="event",
        zone="UTC",
    ),
    Export(
        "Optimizely events",
        _names("uuid, entity_id, process_timestamp, experiment_id, variation_id, experiments, client_engine"),
        marks_needed=1,
        required=("visitor_id", "revenue"),
        columns=_lists(customer="visitor_id", time="timestamp", id="uuid", amount="revenue"),
        sales="amount",
        cents=True,
        zone="UTC",
    ),
)


def recognise(table: Table) -> Export:
    """The export with most of its marks in the header, whatever else is there."""
    header = set(map(name_key, table.columns))

    def marks(export: Export) -> int:
        found = len(header & set(map(name_key, export.marks)))
        return found if found >= export.marks_needed and all(map(table.find, export.required)) else 0

    return max((UNKNOWN, *EXPORTS), key=marks)
