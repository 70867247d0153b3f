"""Every output format: text, JSON, Markdown, HTML and those of CI services."""
