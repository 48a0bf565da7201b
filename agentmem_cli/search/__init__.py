"""Finding memory: the catalog, the engines and the ranking."""
