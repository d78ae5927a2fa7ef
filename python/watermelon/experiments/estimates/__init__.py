"""From scores on splits to estimates, intervals and verdicts."""
