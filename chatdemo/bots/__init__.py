"""Text in, a frozen result out. No bot keeps anything of a request."""
