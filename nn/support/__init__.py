"""What a reader of the layers and losses can skip: checks on arguments, and conveniences."""
