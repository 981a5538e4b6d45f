"""Models as JSON, with one writer and one reader."""
