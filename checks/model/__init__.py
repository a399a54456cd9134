"""What a claim is: its domain, its quantities, and the result of checking it."""
