"""The audit: a harder look at a dataset for copies and wrong labels, and the cleaned manifest that follows."""
