"""Reading and mirroring the graph of an engine that a student wrote."""
