"""The report of a run: one HTML page, Markdown with figures, and JUnit XML."""
