"""The Trapwatch daemon and its command line, `trapctl`."""
