"""Argoverse 1: tracking logs, maps and forecasting scenarios."""
