"""kγ of data: streaming, sparse, its range, and the estimator."""
