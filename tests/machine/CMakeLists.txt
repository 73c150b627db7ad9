ktune_pytest(machine)
