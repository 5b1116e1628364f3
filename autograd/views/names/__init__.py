"""What each node is called, and which nodes make a network's units."""
