"""Rows and matrices as users give them: their validation and preparation."""
