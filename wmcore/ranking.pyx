"""The ordering of scores, and the curves and areas that follow from it."""

cimport numpy as cnp

cnp.import_array()

include "ranking/phases.pxi"
include "ranking/ranking.pxi"
include "ranking/curves.pxi"
include "ranking/binning.pxi"
