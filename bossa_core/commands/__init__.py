"""The subcommands. Each adds its options to a parser and returns the function that runs it."""
