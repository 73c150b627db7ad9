ktune_test(db ktune_db)
