"""Looking after a suite: showing, locking and checking it."""
