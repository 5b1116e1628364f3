"""What a Value or a row of the table needs besides calculus. A student can skip all of it."""
