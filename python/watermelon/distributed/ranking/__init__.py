"""Exact sums over the order of all the scores: cut into ranges, deal, and sweep each."""
