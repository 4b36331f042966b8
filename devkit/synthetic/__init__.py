"""Small generated datasets, each in the layout of the real one."""
