"""Families of sets, and the count of their hitting sets: the size of a version space."""

cimport numpy as cnp

cnp.import_array()

include "versions/families.pxi"
include "versions/hitting.pxi"
