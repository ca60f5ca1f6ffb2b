"""The stages of a method as scikit-learn estimators."""
