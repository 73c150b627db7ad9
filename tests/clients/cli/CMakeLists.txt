ktune_pytest(cli)
