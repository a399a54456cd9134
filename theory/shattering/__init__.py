"""γ-shattering of finite sets by linear predictors of norm at most 1."""
