"""The backward pass one edge at a time: on a page, at a prompt or in a debugger."""
