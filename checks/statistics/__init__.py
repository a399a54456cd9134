"""What a statistical claim's study works with: trials, generated distributions and exact tests."""
