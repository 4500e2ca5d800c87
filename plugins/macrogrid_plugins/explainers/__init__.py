"""Explainers: which series a forecast is owed to."""
