"""The engines. Each is a function of an inquiry and a budget, and yields pieces of evidence."""
