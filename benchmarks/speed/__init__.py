"""Each fast path beside its baseline, in the same run."""
