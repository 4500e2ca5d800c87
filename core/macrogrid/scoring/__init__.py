"""Arranges forecasts for evaluators, and ranks them."""
