"""Conversion and validation of arguments: scalars, weights, populations and exclusions."""
