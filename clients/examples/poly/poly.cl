// poly.cl: y = c[0] x^63 + c[1] x^62 + .. + c[63]
kernel void poly(global float* y, global const float* x, constant float* c, int n) {
    const int first = get_global_id(0) * vpt;
    float sum[vpt] = {0};
    for (int j = 0; j < 64; ++j)
        for (int k = 0; k < vpt; ++k) sum[k] = sum[k] * x[min(first + k, n - 1)] + c[j];
    for (int k = 0; k < vpt; ++k)
        if (first + k < n) y[first + k] = sum[k];
}
