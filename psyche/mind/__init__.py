"""Every operation on offer, each defined once."""
