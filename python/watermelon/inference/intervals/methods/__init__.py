"""From resamples, influences or counts to the ends of an interval and a p-value."""
