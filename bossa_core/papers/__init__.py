"""The two papers: what each claims, and what stored results say about it."""
