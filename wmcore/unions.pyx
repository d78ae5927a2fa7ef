"""Counts of the unions of a few conjunctions in a large space, by column patterns."""

cimport numpy as cnp

cnp.import_array()

include "unions/covers.pxi"
include "unions/columns.pxi"
