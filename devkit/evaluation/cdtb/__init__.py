"""The long-term tracking benchmark of CDTB."""
