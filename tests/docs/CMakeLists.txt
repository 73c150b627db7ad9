ktune_pytest(docs)
