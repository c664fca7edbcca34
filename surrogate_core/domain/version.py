"""The release. It is kept here because the dashboard also runs from a checkout that was never installed."""

VERSION = "0.2.0"
