"""What is to be run and what came of it: settings, plans, studies and stored results."""
