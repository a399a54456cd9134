from .errors import InvalidInput, LimitExceeded, MargincheckError, Undecided

__all__ = ["InvalidInput", "LimitExceeded", "MargincheckError", "Undecided"]
