"""Scoring policies and models."""
