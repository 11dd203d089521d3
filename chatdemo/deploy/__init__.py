"""Publishing the page as a Hugging Face Space."""
