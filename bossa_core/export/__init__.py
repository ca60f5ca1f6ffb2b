"""Files for other people: the HTML report, LaTeX, CSV and bundles."""
