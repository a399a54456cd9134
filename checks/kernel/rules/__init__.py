"""The rules of a proof. Each adds premises to a goal, and may ask for other goals first."""
