"""What a committee asks of a tree: its segments, its stability and its reasons."""
