"""A photo's own lettering and fine pattern, laid on another picture of the same thing."""
