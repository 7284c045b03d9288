"""One reader per format. Each adds what it finds to a `ParsedFile`."""
