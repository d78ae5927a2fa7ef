"""The findings in words and tables, for the terminal, the page and other programs."""
