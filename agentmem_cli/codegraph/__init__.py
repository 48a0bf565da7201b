"""Code graphs, and the memories that are anchored in code."""
