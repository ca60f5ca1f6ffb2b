"""Settings, the runner, stored results and background jobs."""
