"""Exchange formats, one module each. They see the shared types, never a dataset."""
