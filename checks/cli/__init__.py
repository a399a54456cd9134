"""The `margincheck` command."""
