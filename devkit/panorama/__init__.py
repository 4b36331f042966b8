"""Panoramas from a ring of cameras."""
