"""Reading users' data, and reading and writing stored results."""
