"""Past conversations: their outline, carrying one on, and those that changed a file."""
