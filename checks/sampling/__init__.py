"""Valid tests of a statement whose P or E is no short sum."""
