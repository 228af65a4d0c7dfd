"""Whole jobs. These functions are the Python API."""
