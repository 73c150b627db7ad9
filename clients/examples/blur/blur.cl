// A Gaussian blur of an image, first along its rows and then along its columns.
//
// A work-item makes a run of neighbouring pixels, so each pixel that it reads serves several sums.
// The sampler repeats the image's edge, so only the writes test bounds.
//
//   run_x, run_y  pixels for each work-item in the first and in the second pass, up to LONGEST_RUN

#define LONGEST_RUN 16

typedef struct {
    int radius;
    float sigma;
} blur_settings;

// Inlining makes `run` a constant, which keeps the arrays in registers.
static inline __attribute__((always_inline))
void blur_run(write_only image2d_t dst, read_only image2d_t src, sampler_t edge,
              blur_settings settings, int2 first, int2 along, int run) {
    const int2 sides = get_image_dim(dst);
    if (any(first >= sides)) return;

    // weights[j] is that of the pixel at hand for the run's pixel j.
    float weights[LONGEST_RUN] = {0};
    float4 sums[LONGEST_RUN] = {0};
    float total = 0;
    const float falloff = -0.5f / (settings.sigma * settings.sigma);
    for (int tap = -settings.radius; tap < settings.radius + run; ++tap) {
        const float4 pixel = read_imagef(src, edge, first + tap * along);
        const float weight = tap <= settings.radius ? exp(falloff * tap * tap) : 0;
        total += weight;
#pragma unroll
        for (int j = LONGEST_RUN - 1; j >= 0; --j) {
            if (j >= run) continue;
            weights[j] = j == 0 ? weight : weights[j - 1];
            sums[j] += weights[j] * pixel;
        }
    }
#pragma unroll
    for (int j = 0; j < LONGEST_RUN; ++j) {
        const int2 place = first + j * along;
        if (j < run && all(place < sides)) write_imagef(dst, place, sums[j] / total);
    }
}

kernel void blur_rows(write_only image2d_t dst, read_only image2d_t src, sampler_t edge,
                      blur_settings settings) {
    const int2 first = (int2)(get_global_id(0) * run_x, get_global_id(1));
    blur_run(dst, src, edge, settings, first, (int2)(1, 0), run_x);
}

kernel void blur_columns(write_only image2d_t dst, read_only image2d_t src, sampler_t edge,
                         blur_settings settings) {
    const int2 first = (int2)(get_global_id(0), get_global_id(1) * run_y);
    blur_run(dst, src, edge, settings, first, (int2)(0, 1), run_y);
}
