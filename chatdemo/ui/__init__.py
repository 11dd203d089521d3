"""The Gradio page and its plots."""
