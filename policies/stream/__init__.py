"""`Stream`: a policy deployed on one example, and the folder that it is saved in."""
