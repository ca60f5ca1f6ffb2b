"""Why a model decides as it does: which places and which words spoke for and against a class."""
