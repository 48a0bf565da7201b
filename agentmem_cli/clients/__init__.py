"""One module for each coding agent: its events, its settings and its transcripts."""
