ktune_pytest(layer)
