ktune_pytest(python)
