"""The named quantities that the catalogue's formulas are written in."""
