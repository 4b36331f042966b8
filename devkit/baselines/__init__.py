"""Trackers and forecasters that need neither a GPU nor trained weights."""
