ktune_test(draft ktune_draft ktune_sample_spec)
