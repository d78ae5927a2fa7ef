"""Random splits, and the terms of a loss."""

import pkgutil

__path__ = pkgutil.extend_path(__path__, __name__)
