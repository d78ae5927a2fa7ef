"""Drawing resamples, and summing rows in them."""
