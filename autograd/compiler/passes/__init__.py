"""From a traced graph to scheduled steps."""
