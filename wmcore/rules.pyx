"""Searches for the conjunctions and rule sets that fit a sample."""

cimport numpy as cnp

cnp.import_array()

include "rules/search.pxi"
include "rules/best.pxi"
include "rules/beam.pxi"
include "rules/irredundant.pxi"
include "rules/few_rules.pxi"
include "rules/small_cover.pxi"
