"""A mitmproxy addon that gives memory to any client of a model API."""
