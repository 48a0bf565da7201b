"""The extractor that needs no model. It quotes the few sentences that a classifier expects to last."""
