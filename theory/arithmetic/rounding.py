"""The sizes of floating-point errors."""

UNIT = 2.0**-53  # the relative error of one operation on 64-bit floats
# LAPACK is backward stable to a modest multiple of d·UNIT, and this is taken as that multiple.
LAPACK_FACTOR = 8
