"""Checking, numbering and grouping the columns that users bring."""

import pkgutil

__path__ = pkgutil.extend_path(__path__, __name__)
