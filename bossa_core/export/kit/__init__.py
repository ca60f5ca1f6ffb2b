"""The paper kit: a sweep's figures, tables, methods and references, and a LaTeX document that joins them."""
