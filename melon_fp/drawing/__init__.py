"""A tree as a picture: `scene` chooses what to show, and `svg` and `dot` draw it."""
