"""Unions of conjunctions, version spaces and rule search."""

import pkgutil

__path__ = pkgutil.extend_path(__path__, __name__)
