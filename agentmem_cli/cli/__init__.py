"""The command line: a module per verb, and no rules of its own."""
