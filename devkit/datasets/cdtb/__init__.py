"""CDTB, and other datasets in the VOT layout."""
