"""One function of paths and settings for each rule, in a module of the same name."""
