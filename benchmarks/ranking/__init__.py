"""Ranks of policies over many data sets, for `revealgym suite`."""
