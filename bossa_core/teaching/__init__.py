"""What the classroom pages show: the methods step by step, their mistakes, and the answers to a search."""
