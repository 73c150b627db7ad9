// A kernel that does nothing, so that the host's part of a launch is all that is timed.

extern "C" __global__ void empty(float* y, const float* x, float alpha) {}
