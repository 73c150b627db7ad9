ktune_pytest(formats)
