"""From views to HTML: figures, chart geometry and the templates."""
