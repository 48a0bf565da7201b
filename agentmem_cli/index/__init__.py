"""The caches of a workspace (the catalog, the keyword engines and the vectors), and the view that reads them."""
