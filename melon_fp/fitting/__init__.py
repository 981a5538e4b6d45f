"""`fit`: the best single tree that we can give, with no options."""
