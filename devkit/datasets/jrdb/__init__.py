"""JRDB, read as it was downloaded."""
