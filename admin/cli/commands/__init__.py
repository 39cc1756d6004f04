"""One module per subcommand. Each exports its click command as `command`."""
