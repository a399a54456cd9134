"""Losses, learners and sample complexity."""
