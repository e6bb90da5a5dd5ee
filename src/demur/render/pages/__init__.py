"""What each kind of result says: a document and CSV rows from its figures."""
