"""The one path from a question or an action to labelled memories."""
