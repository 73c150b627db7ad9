ktune_pytest(wheels)
