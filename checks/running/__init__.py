"""From claims to results."""
