"""The single and vector Gymnasium environments."""
