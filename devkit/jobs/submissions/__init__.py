"""Checking results and packing them for a leaderboard."""
