"""Hands combiners the forecasts and the errors known at each origin."""
