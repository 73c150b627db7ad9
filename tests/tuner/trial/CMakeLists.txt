ktune_test(trial ktune_trial)
