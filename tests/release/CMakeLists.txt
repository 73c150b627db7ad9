ktune_pytest(release)
