"""A paper's files, read into words and formulas without running TeX."""
