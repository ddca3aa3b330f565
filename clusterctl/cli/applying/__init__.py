"""What predict, proba and score share: applying a saved model to a table."""
