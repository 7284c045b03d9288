"""Reading files: text, YAML with line numbers, and what ships beside the package."""
