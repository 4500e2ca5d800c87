"""Numerical routines that several plugins share."""
