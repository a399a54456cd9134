"""The `margincheck` command: its flags, users' tables, text, figures and the report."""
