"""The mnzh command: a file for each subcommand, each importing what it needs only when it runs."""
