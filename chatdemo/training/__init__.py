"""One training loop, and a small file for each stage. See pipeline.py for their order."""
