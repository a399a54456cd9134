"""How rich a class of functions is. On a sample it is a matrix, with a row for each function."""
