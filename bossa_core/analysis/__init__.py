"""What stored results say: choices made on validation data, comparisons, effects and conclusions."""
