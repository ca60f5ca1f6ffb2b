"""What is to be run and what came of it: settings, plans, partitions and stored results."""
