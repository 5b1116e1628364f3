"""`buthow review`: a review of each of many students' files, in a process of its own."""
