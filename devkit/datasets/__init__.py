"""`Dataset`, `Sequence` and `Frame`, and one reader for each dataset."""
