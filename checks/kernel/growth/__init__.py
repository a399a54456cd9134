"""Orders of growth, as linear arithmetic on signs and exponents."""
