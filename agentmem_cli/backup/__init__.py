"""One person's workspace on several machines, through a private git remote."""
