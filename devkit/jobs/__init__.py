"""Work on whole datasets."""
