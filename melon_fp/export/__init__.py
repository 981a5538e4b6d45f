"""Trees for use elsewhere: as JSON and files, as SQL, and as Python source."""
