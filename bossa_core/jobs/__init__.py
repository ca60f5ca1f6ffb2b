"""Background work. Its state is on disk, so it outlives a page, a server and its own worker."""
