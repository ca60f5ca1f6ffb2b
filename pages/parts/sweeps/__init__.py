"""The parts of the Sweeps and Results pages."""
