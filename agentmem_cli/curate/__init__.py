"""Adding, changing, retiring and forgetting assets by hand."""
