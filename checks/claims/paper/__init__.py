"""The paper's statements in its own order, with the lemmas that lead to them."""
