"""Serving the dashboard: who gets in, what a visitor may do, and how the server starts."""
