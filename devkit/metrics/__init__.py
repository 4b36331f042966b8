"""Metrics, each written once. They see ids and similarities, never a dataset or a box."""
