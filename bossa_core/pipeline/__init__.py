"""The stages from files to distances, streamed and cached. The runner decides what to ask of them."""
