"""The command line. Commands import the core when they run, so that start-up stays fast."""
