"""How large a paper may be. A thesis of 200 pages has about 700 kB in 50 files."""

MOST_BYTES = 32_000_000
MOST_FILES = 10_000
# This counts braces, formulas and environments inside one another.
MOST_NESTING = 100
TOO_DEEP_MESSAGE = f"braces and brackets are limited to {MOST_NESTING} deep, so this is not read"
# A label, a file's name or a name that \csname builds is cut to this many characters.
LONGEST_NAME = 1_000
# One use of a macro may expand to this many tokens, besides its arguments. Since a macro may hold a
# whole appendix, it may also expand to some multiple of the longest body that is met on the way.
MOST_TOKENS_OF_ONE_USE = 20_000
MULTIPLE_OF_LONGEST_BODY = 10
# Each use that passes that limit takes time, so after some of them a lower limit holds.
RUNAWAYS_BEFORE_LOWER_LIMIT = 5
LOWER_TOKENS_OF_ONE_USE = 500
# All macros together may expand to this many tokens, and to some more for each byte of the paper.
MOST_EXPANDED_TOKENS = 1_000_000
EXPANDED_TOKENS_PER_BYTE = 5
