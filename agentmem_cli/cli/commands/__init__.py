"""A module for each command. `cli/command_table.py` lists them."""
