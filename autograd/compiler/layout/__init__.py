"""From scheduled steps to a program, with an address for every number."""
