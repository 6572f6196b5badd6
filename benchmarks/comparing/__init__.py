"""`compare`: finished runs, paired by example, as a paper's table and figures."""
