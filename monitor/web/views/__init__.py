"""What each page shows, as data that the templates draw and the API sends."""
