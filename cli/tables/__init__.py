"""Users' numbers from their files, shared by `dimension`, `shatter` and `complexity`."""
