"""From the rows to the findings: thresholds, estimates, intervals and comparisons."""
