"""Every policy on every id and classifier, with several seeds for the agents."""
