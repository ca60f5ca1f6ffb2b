"""The runner, and the stages from files to scores that it streams and caches."""
