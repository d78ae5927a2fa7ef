"""From a table to a report: files → inputs → analysis → text and page, led by `evaluate`."""
