"""Readers and writers, one a format. None imports torch."""
