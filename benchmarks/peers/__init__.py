"""One adapter a peer, each written for its best honest use."""
