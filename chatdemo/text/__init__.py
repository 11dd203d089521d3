"""Normalising, tokens, the vocabulary and safety: one path for training and serving."""
