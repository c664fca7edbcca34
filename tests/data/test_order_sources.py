"""Every known export under its whole header. The rows are made up.

In the first week, A has one order worth 50 without tax and shipping, B's is refunded, and C's unpaid.
"""

import numpy as np
import pandas as pd
import pytest

from surrogate_core.domain.choices import Choices, OrderColumns, OrderRules
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.readers.orders.exports import EXPORTS
from surrogate_core.readers.orders.reading import read_order_campaign

A, B, C = PEOPLE = ("a@example.com", "b@example.com", "c@example.com")
DAY, LATER = "2025-03-04 10:00:00", "2025-03-09 10:00:00"
SECONDS = 1741082400
ADDRESS = ("Name", "Street", "Address1", "Address2", "Company", "City", "Zip", "Province", "Country", "Phone")

SOURCES = {
    "Shopify orders": (
        "Name,Email,Financial Status,Paid at,Fulfillment Status,Fulfilled at,Accepts Marketing,Currency,"
        "Subtotal,Shipping,Taxes,Total,Discount Code,Discount Amount,Shipping Method,Created at,"
        "Lineitem quantity,Lineitem name,Lineitem price,Lineitem compare at price,Lineitem sku,"
        "Lineitem requires shipping,Lineitem taxable,Lineitem fulfillment status,"
        + "".join(f"{kind} {part}," for kind in ("Billing", "Shipping") for part in ADDRESS)
        + "Notes,Note Attributes,Cancelled at,Payment Method,Payment Reference,Refunded Amount,Vendor,"
        "Outstanding Balance,Employee,Location,Device ID,Id,Tags,Risk Level,Source,Lineitem discount,"
        + "".join(f"Tax {number} Name,Tax {number} Value," for number in range(1, 6))
        + "Phone,Receipt Number,Duties,Billing Province Name,Shipping Province Name,Payment ID,"
        "Payment Terms Name,Next Payment Due At,Payment References",
        "Name,Email,Financial Status,Subtotal,Shipping,Taxes,Total,Created at,Lineitem price,Refunded Amount,"
        "Id,Payment ID",
        f"#1,{A},paid,50.00,5.00,4.00,59.00,{DAY} -0500,25.00,0.00,71,p1",
        f"#1,{A},,,,,,{DAY} -0500,25.00,,,",
        f"#2,{B},refunded,20.00,5.00,2.00,27.00,{DAY} -0500,20.00,27.00,72,p2",
        f"#3,{C},pending,20.00,5.00,2.00,27.00,{LATER} -0400,20.00,0.00,73,p3",
    ),
    "Square transactions": (
        "Date,Time,Time Zone,Gross Sales,Discounts,Service Charges,Net Sales,Gift Card Sales,Tax,Tip,"
        "Partial Refunds,Total Collected,Source,Card,Card Entry Methods,Cash,Square Gift Card,Other Tender,"
        "Other Tender Type,Tender Note,Fees,Net Total,Transaction ID,Payment ID,Card Brand,PAN Suffix,"
        "Device Name,Staff Name,Staff ID,Details,Description,Event Type,Location,Dining Option,Customer ID,"
        "Customer Name,Customer Reference ID,Device Nickname,Third Party Fees,Deposit ID,Deposit Date,"
        "Deposit Details,Fee Percentage Rate,Fee Fixed Rate,Refund Reason,Discount Name,Transaction Status,"
        "Cash App,Order Reference ID,Fulfillment Note,Free Processing Applied,Channel,Unattributed Tips,"
        "Table Info,International Fee",
        "Date,Time,Time Zone,Net Sales,Tax,Partial Refunds,Transaction ID,Payment ID,Event Type,Customer ID,"
        "Transaction Status",
        f"2025-03-04,10:00:00,London,$60.00,$6.00,$0.00,T1,P1,Payment,{A},Complete",
        f"2025-03-05,10:00:00,London,$0.00,$0.00,-$10.00,T2,P1,Refund,{A},Complete",
        f"2025-03-04,10:00:00,London,$8.00,$0.80,$0.00,T3,P3,Payment,{B},Complete",
        "2025-03-06,10:00:00,London,-$8.00,-$0.80,$0.00,T4,P3,Refund,,Complete",
        f"2025-03-09,10:00:00,London,$8.00,$0.80,$0.00,T5,P5,Payment,{C},Voided",
    ),
    "Stripe payments": (
        "id,Created date (UTC),Amount,Amount Refunded,Currency,Captured,Converted Amount,"
        "Converted Amount Refunded,Converted Currency,Decline Reason,Description,Fee,Refunded date (UTC),"
        "Statement Descriptor,Status,Seller Message,Taxes On Fee,Card ID,Customer ID,Customer Description,"
        "Customer Email,Invoice ID,Transfer",
        "id,Created date (UTC),Amount,Amount Refunded,Currency,Converted Amount,Converted Amount Refunded,"
        "Converted Currency,Status,Customer ID,Customer Email",
        f"ch_1,{DAY},9000,1500,jpy,60.00,10.00,usd,Refunded,cus_1,{A}",
        f"ch_2,{DAY},20.00,20.00,usd,20.00,20.00,usd,Refunded,cus_2,{B}",
        f"ch_3,{LATER},20.00,0.00,eur,,,,Failed,cus_3,{C}",
    ),
    "Amazon orders": (
        "order-id,order-item-id,purchase-date,payments-date,buyer-email,buyer-name,buyer-phone-number,sku,"
        "product-name,quantity-purchased,currency,item-price,item-tax,shipping-price,shipping-tax,"
        "ship-service-level,recipient-name,ship-address-1,ship-address-2,ship-address-3,ship-city,ship-state,"
        "ship-postal-code,ship-country,ship-phone-number,item-promotion-discount,item-promotion-id,"
        "ship-promotion-discount,ship-promotion-id,sales-channel,order-status,quantity",
        "order-id,purchase-date,buyer-email,quantity,item-price,item-tax,shipping-price,order-status",
        f"111-1,{DAY},{A},2,25.00,2.00,5.00,Unshipped",
        f"111-1,{DAY},{A},1,25.00,2.00,0.00,Unshipped",
        f"111-2,{DAY},{B},1,20.00,2.00,5.00,Cancelled",
        f"111-3,{LATER},{C},1,20.00,2.00,5.00,Pending",
    ),
    "PayPal activity": (
        "Date,Time,TimeZone,Name,Type,Status,Currency,Gross,Fee,Net,From Email Address,To Email Address,"
        "Transaction ID,Shipping Address,Address Status,Item Title,Item ID,Shipping and Handling Amount,"
        "Insurance Amount,Sales Tax,Option 1 Name,Option 1 Value,Option 2 Name,Option 2 Value,"
        "Reference Txn ID,Invoice Number,Custom Number,Quantity,Receipt ID,Balance,Address Line 1,Town/City,"
        "Zip/Postal Code,Country,Contact Phone Number,Subject,Note,Balance Impact",
        "Date,Time,TimeZone,Type,Status,Gross,From Email Address,To Email Address,Transaction ID,"
        "Shipping and Handling Amount,Sales Tax,Reference Txn ID",
        f"2025-03-04,10:00:00,PST,Website Payment,Completed,59.00,{A},shop@example.com,T1,5.00,4.00,",
        f"2025-03-04,10:00:00,PST,Website Payment,Completed,27.00,{B},shop@example.com,T2,5.00,2.00,",
        f"2025-03-05,10:00:00,PST,Payment Refund,Completed,-27.00,shop@example.com,{B},T3,,,T2",
        f"2025-03-09,10:00:00,PDT,Website Payment,Pending,27.00,{C},shop@example.com,T4,5.00,2.00,",
    ),
    "Stripe API charges": (
        "id,object,amount,amount_captured,amount_refunded,application,application_fee,application_fee_amount,"
        "balance_transaction,calculated_statement_descriptor,captured,created,currency,customer,description,"
        "disputed,failure_code,failure_message,invoice,livemode,on_behalf_of,paid,payment_intent,"
        "payment_method,receipt_email,receipt_number,receipt_url,refunded,review,shipping,source_transfer,"
        "statement_descriptor,statement_descriptor_suffix,status,transfer_group",
        "id,amount,amount_refunded,created,currency,customer,status",
        f"ch_1,6000,1000,{SECONDS},usd,{A},succeeded",
        f"ch_2,2000,2000,{SECONDS},usd,{B},succeeded",
        f"ch_3,2000,0,{SECONDS + 5 * 86400},usd,{C},pending",
    ),
    "Stripe invoices": (
        "id,Amount Due,Application Fee,Billing,Charge,Closed,Currency,Customer,Date (UTC),Description,"
        "Due Date (UTC),Ending Balance,Forgiven,Number,Paid,Paid At (UTC),Marked Uncollectible At (UTC),"
        "Voided At (UTC),Finalized At (UTC),Minimum Line Item Period Start (UTC),"
        "Maximum Line Item Period End (UTC),Period Start (UTC),Period End (UTC),Starting Balance,"
        "Subscription,Subtotal,Total Discount Amount,Applied Coupons,Tax,Tax Percent,Total,Customer Email,"
        "Amount Paid,Status,Customer Name,Exclusive Tax Amount,Inclusive Tax Amount",
        "id,Customer,Date (UTC),Subtotal,Tax,Total,Status",
        f"in_1,{A},{DAY},70.00,5.00,55.00,paid",
        f"in_2,{B},{DAY},30.00,,30.00,void",
        f"in_3,{C},{DAY},30.00,,30.00,uncollectible",
        f"in_4,{C},{LATER},30.00,,30.00,open",
    ),
    "WooCommerce orders": (
        "order_id,order_number,order_date,paid_date,status,shipping_total,shipping_tax_total,fee_total,"
        "fee_tax_total,tax_total,cart_discount,order_discount,discount_total,order_total,order_subtotal,"
        "order_currency,payment_method,payment_method_title,transaction_id,customer_ip_address,"
        "customer_user_agent,shipping_method,customer_id,customer_user,customer_email,billing_first_name,"
        "billing_last_name,billing_company,billing_email,billing_phone,billing_address_1,billing_address_2,"
        "billing_postcode,billing_city,billing_state,billing_country,shipping_first_name,shipping_last_name,"
        "shipping_company,shipping_phone,shipping_address_1,shipping_address_2,shipping_postcode,"
        "shipping_city,shipping_state,shipping_country,customer_note,wt_import_key,shipping_items,fee_items,"
        "tax_items,coupon_items,refund_items,order_notes,download_permissions,line_item_1",
        "order_id,order_date,status,shipping_total,tax_total,order_total,order_subtotal,customer_id,"
        "customer_email",
        f"1,{DAY},wc-processing,5.00,4.00,59.00,60.00,0,{A}",
        f"2,{DAY},refunded,5.00,2.00,27.00,20.00,0,{B}",
        f"3,{DAY},on-hold,5.00,2.00,27.00,20.00,7,{C}",
        f"4,{LATER},pending,5.00,2.00,27.00,20.00,7,{C}",
    ),
    "Magento orders": (
        "ID,Purchase Point,Purchase Date,Bill-to Name,Ship-to Name,Grand Total (Base),"
        "Grand Total (Purchased),Status,Billing Address,Shipping Address,Shipping Information,Customer Email,"
        "Customer Group,Subtotal,Shipping and Handling,Customer Name,Payment Method,Total Refunded,"
        "Allocated sources,Pickup Location Code,Braintree Transaction Source,Dispute State",
        "ID,Purchase Date,Grand Total (Base),Status,Customer Email,Subtotal,Shipping and Handling",
        f"000000001,Mar 4 2025 10:00:00 AM,59.0000,Complete,{A},50.0000,5.0000",
        f"000000002,Mar 4 2025 10:00:00 AM,27.0000,Closed,{B},20.0000,5.0000",
        f"000000003,Mar 9 2025 10:00:00 AM,27.0000,Pending Payment,{C},20.0000,5.0000",
    ),
    "Easy Digital Downloads orders": (
        "Order ID,Order Number,Email,Customer ID,Customer Name,Address,Address (Line 2),City,State,Country,"
        "Postal / ZIP Code,Products (Verbose),Products (Raw),SKUs,Amount ($),Tax ($),Discount Code,Gateway,"
        "Transaction ID,Purchase Key,Date,User,Currency,IP Address,Mode (Live|Test),Status,Country Name",
        "Order ID,Email,Amount ($),Tax ($),Date,Status",
        f"1,{A},55.00,5.00,{DAY},Completed",
        f"2,{B},22.00,2.00,{DAY},Refunded",
        f"3,{B},-22.00,-2.00,{LATER},Completed",
        f"4,{C},22.00,2.00,{LATER},Pending",
    ),
    "GA4 events": (
        "event_date,event_timestamp,event_name,event_previous_timestamp,event_value_in_usd,"
        "event_bundle_sequence_id,event_server_timestamp_offset,user_id,user_pseudo_id,"
        "user_first_touch_timestamp,stream_id,platform,is_active_user,ecommerce.total_item_quantity,"
        "ecommerce.purchase_revenue_in_usd,ecommerce.purchase_revenue,ecommerce.refund_value_in_usd,"
        "ecommerce.refund_value,ecommerce.shipping_value_in_usd,ecommerce.shipping_value,"
        "ecommerce.tax_value_in_usd,ecommerce.tax_value,ecommerce.unique_items,ecommerce.transaction_id",
        "event_timestamp,event_name,user_pseudo_id,ecommerce.transaction_id,ecommerce.purchase_revenue,"
        "ecommerce.refund_value,event_value_in_usd",
        f"{SECONDS}000000,in_app_purchase,{A},(not set),,,50",
        f"{SECONDS}000000,purchase,{B},7,20,,20",
        f"{SECONDS + 9}000000,purchase,{B},7,20,,20",
        f"{SECONDS + 999}000000,refund,{B},7,,20,20",
        f"{SECONDS + 5 * 86400}000000,add_to_cart,{C},(not set),,,30",
    ),
    "Optimizely events": (
        "uuid,timestamp,process_timestamp,visitor_id,session_id,account_id,experiments,entity_id,attributes,"
        "user_ip,user_agent,referer,event_type,event_name,revenue,value,quantity,tags,revision,client_engine,"
        "client_version",
        "uuid,timestamp,visitor_id,account_id,event_name,revenue",
        f"u1,{SECONDS}000,{A},9,checkout_done,5000",
        f"u2,{SECONDS}000,{A},9,page_seen,0",
        f"u3,{SECONDS + 5 * 86400}000,{C},9,page_seen,",
    ),
}


def export(name):
    header, filled, *rows = (line.split(",") for line in SOURCES[name])
    assert set(filled) <= set(header)
    return pd.DataFrame(rows, columns=filled).reindex(columns=header)


def read(orders, choices):
    arms = pd.DataFrame({"email": PEOPLE, "treatment": [1, 0, 0], "start_date": "2025-03-03"})
    return read_order_campaign(NamedBytes("orders.csv", orders.to_csv(index=False).encode()), arms, choices)


def rearranged(orders):
    """Without half of the empty columns, with another, and in another order."""
    empty = orders.columns[orders.isna().all()]
    orders = orders.drop(columns=empty[::2]).assign(Remark="x")
    return orders[np.random.default_rng(0).permutation(orders.columns)]


@pytest.mark.parametrize("change", [pd.DataFrame.copy, rearranged])
@pytest.mark.parametrize("name", [known.name for known in EXPORTS])
def test_a_known_export_needs_no_option(name, change):
    orders = change(export(name))
    for measure, value in [("orders", 1), ("revenue", 50)]:
        campaign = read(orders, Choices(order_rules=OrderRules(measure=measure)))
        assert campaign.experiment.outcomes.tolist() == [[value], [0], [0]]
    assert (campaign.enrolment.export, campaign.experiment.order_value) == (name, 50)
    assert f"orders.csv: recognised as {name}." in campaign.notes
    assert read(orders, campaign.choices).experiment.fingerprint == campaign.experiment.fingerprint


def test_an_amount_that_the_user_names_is_taken_as_it_stands():
    choices = Choices(order_columns=OrderColumns(amount="Total"), order_rules=OrderRules(measure="revenue"))
    assert read(export("Shopify orders"), choices).experiment.outcomes.tolist() == [[59], [0], [0]]
