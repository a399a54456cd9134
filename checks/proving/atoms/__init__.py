"""All that is no polynomial becomes an unknown, in a form that makes equal things one unknown."""
