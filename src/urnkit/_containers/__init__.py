"""The container classes, with their locking, transactions, serialization and display."""
