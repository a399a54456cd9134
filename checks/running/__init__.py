"""Running many claims: which ones, in which processes or on which cluster, and stopping them."""
