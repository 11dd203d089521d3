"""The stages that differ when the corpus is the user's own."""
