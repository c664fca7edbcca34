"""What the files record about money: discounts, coupons, margins, costs and the currency."""
