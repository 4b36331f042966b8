"""Exports: `run` holds what all formats share, and each other module is one or two formats."""
