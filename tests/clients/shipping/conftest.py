pytest_plugins = ["command_line"]
