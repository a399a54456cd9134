"""The exact shattering margin of large sets: margin⁻² = max yᵀG⁻¹y, solved as Max-Cut."""
