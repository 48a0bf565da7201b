"""The commands and paths that a memory bears on, and whether a tool call is one of them.

A hook loads most of this package before every tool call, so its modules import only what is quick to import.
"""
