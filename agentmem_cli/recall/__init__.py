"""The one path from a question or a file to memories, each labelled with what to know before trusting it."""
