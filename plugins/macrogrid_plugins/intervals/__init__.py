"""Interval methods: how far off a forecast may be."""
