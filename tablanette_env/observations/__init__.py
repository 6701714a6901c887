"""What a seat observes: the options, and the dense, sparse and flat forms."""
