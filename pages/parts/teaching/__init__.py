"""The parts of the How it works, Mistakes, Search and Papers pages."""
