"""Confusion counts, and the ordering of scores with all that follows from it."""

import pkgutil

__path__ = pkgutil.extend_path(__path__, __name__)
