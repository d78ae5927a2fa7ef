"""What is measured in a resample, by the kind of output that a measure takes."""
