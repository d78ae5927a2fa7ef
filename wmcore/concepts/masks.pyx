"""The masks of conjunctions, as Python ints."""

from cpython.exc cimport PyErr_CheckSignals


cdef object repeated(object mask, object width, Py_ssize_t times):
    cdef Py_ssize_t more, copies = 1
    while copies < times:
        more = min(copies, times - copies)
        mask |= mask << (more * width)
        copies += more
    return mask


def conjunction_masks(tuple shape not None, tuple codes=None):
    """The mask of every conjunction, or only of the one with these `codes`, in which -1 is `*`.

    Attributes are put in front one at a time: a value shifts a mask, and `*` repeats it.
    """
    cdef list longer, masks = [1]
    cdef Py_ssize_t attribute, code, first, stop, count
    if 0 in shape or (codes is not None and len(codes) != len(shape)):
        raise ValueError("expected some values and a code for each attribute")
    width = 1
    for attribute in reversed(range(len(shape))):
        count, longer = shape[attribute], []
        first = -1 if codes is None else codes[attribute]
        if not -1 <= first < count:
            raise ValueError(f"an attribute with {count} values has no code {first}")
        stop = count if codes is None and count > 1 else first + 1
        for code in range(first, stop):
            shift = code * width
            for mask in masks:
                longer.append(repeated(mask, width, count) if code < 0 else mask << shift)
                PyErr_CheckSignals()
        masks, width = longer, width * count
    return tuple(masks)
