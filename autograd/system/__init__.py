"""What we ask of Python and of the operating system. Nothing here knows of Values.

Each file stands alone: files.py and json_files.py write and read files, imports.py deals with packages,
processes.py with commands and child processes, and overhearing.py with Python's profiler hook.
"""
