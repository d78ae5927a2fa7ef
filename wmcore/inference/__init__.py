"""Resamples, placements, and the sums and distributions of significance tests."""

import pkgutil

__path__ = pkgutil.extend_path(__path__, __name__)
