"""Serving agents while they work: wake, recall, write-back, the flush, and connecting their clients."""
