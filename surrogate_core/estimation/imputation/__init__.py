"""Proxies for the long-term total, learned from untreated customers."""
