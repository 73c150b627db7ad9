ktune_test(capture ktune_capture)
