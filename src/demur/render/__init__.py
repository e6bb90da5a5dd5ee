"""Documents, and their terminal, Markdown and HTML forms. Nothing here computes a figure."""
