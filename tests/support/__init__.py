"""Assertions, stubs and fixtures that several test packages share."""
