"""What was asked for, and the rows as checked arrays, segment by segment."""
