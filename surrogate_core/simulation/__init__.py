"""Campaigns whose true effects are known, and the samples."""
