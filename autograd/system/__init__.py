"""What we ask of Python and of the operating system. Nothing here knows of Values."""
