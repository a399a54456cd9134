"""From a claim to its verdict: the engines, the function that weighs their evidence, sharpening."""
